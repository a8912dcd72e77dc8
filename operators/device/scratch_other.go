//go:build !linux

package device

func reuseScratch(string) bool { return false }

func scratchReused() int { return 0 }
