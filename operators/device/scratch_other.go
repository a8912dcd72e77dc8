//go:build !linux

package device

func reuseScratch(string) {}
