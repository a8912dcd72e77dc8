package jobs_test

import (
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// startSlurm starts a one-node cluster with its own configuration, key and ports, and points the commands at it alone.
func startSlurm(t *testing.T) {
	t.Setenv("PATH", os.Getenv("PATH")+":/usr/sbin")
	for _, program := range []string{"munged", "slurmctld", "slurmd", "sbatch"} {
		if _, err := exec.LookPath(program); err != nil {
			t.Skipf("skipped: there is no %s; on Debian, install slurmctld, slurmd, slurm-client and munge", program)
		}
	}
	if testing.Short() {
		t.Skip("-short leaves out the real Slurm")
	}
	dir := must(os.MkdirTemp("/tmp", "oplab-slurm-")) // a socket's path must be short
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	in := func(name string) string { return filepath.Join(dir, name) }
	ports := freePorts(2)
	values := map[string]string{"DIR": dir, "USER": must(user.Current()).Username, "CONTROLLER_PORT": fmt.Sprint(ports[0]), "NODE_PORT": fmt.Sprint(ports[1])}
	for name, text := range map[string]string{
		"slurm.conf":  os.Expand(string(must(os.ReadFile("testdata/slurm.conf"))), func(name string) string { return values[name] }),
		"cgroup.conf": "CgroupPlugin=cgroup/v1\n", // goes unused, whereas v2 would ask systemd for a scope
		"munge.key":   rand.Text() + rand.Text(),
	} {
		must(0, os.WriteFile(in(name), []byte(text), 0o600))
	}
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "SLURM_") || strings.HasPrefix(name, "SBATCH_") {
			t.Setenv(name, "") // restores it afterwards
			_ = os.Unsetenv(name)
		}
	}
	t.Setenv("SLURM_CONF", in("slurm.conf"))
	run(t, "cc", "-shared", "-fPIC", "-o", in("localhost.so"), "testdata/localhost.c")

	munge := startDaemon(t, dir, "munged", "--foreground", "--force", "--socket="+in("munge.socket"), "--key-file="+in("munge.key"), "--pid-file="+in("munge.pid"), "--seed-file="+in("munge.seed"))
	eventually(t, "munged", func() bool { munge(); _, err := os.Stat(in("munge.socket")); return err == nil })
	controller, node := startDaemon(t, dir, "slurmctld", "-D"), startDaemon(t, dir, "slurmd", "-D", "-N", "localhost")
	eventually(t, "the node", func() bool {
		controller()
		node()
		state, _ := exec.Command("sinfo", "--noheader", "--format=%t").Output()
		return string(state) == "idle\n"
	})
	t.Cleanup(func() {
		_ = exec.Command("scancel", "--signal=KILL", "--partition=main").Run()
		eventually(t, "an empty queue", func() bool { jobs, _ := exec.Command("squeue", "--noheader").Output(); return len(jobs) == 0 })
	})
	for _, port := range ports {
		if listening := fmt.Sprintf(" 0100007F:%04X 00000000:0000 0A ", port); !strings.Contains(string(must(os.ReadFile("/proc/net/tcp"))), listening) {
			t.Fatalf("port %d is not bound to loopback", port)
		}
	}
}

func freePorts(count int) (ports []int) {
	for range count {
		listener := must(net.Listen("tcp", "127.0.0.1:0"))
		defer listener.Close()
		ports = append(ports, listener.Addr().(*net.TCPAddr).Port)
	}
	return ports
}

// startDaemon returns a function that fails the test if the daemon has died.
func startDaemon(t *testing.T, dir, name string, arguments ...string) (checkAlive func()) {
	log := must(os.Create(filepath.Join(dir, name+".out")))
	cmd := exec.Command(name, arguments...)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), "LD_PRELOAD="+filepath.Join(dir, "localhost.so")), log, log
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} // should the test itself be killed
	must(0, cmd.Start())
	ended := make(chan struct{})
	go func() { _ = cmd.Wait(); close(ended) }()
	t.Cleanup(func() {
		_ = cmd.Process.Signal(syscall.SIGTERM)
		defer time.AfterFunc(30*time.Second, func() { _ = cmd.Process.Kill() }).Stop()
		if <-ended; t.Failed() {
			t.Logf("%s said:\n%s", name, must(os.ReadFile(log.Name())))
		}
		_ = log.Close()
	})
	return func() {
		select {
		case <-ended:
			t.Fatal(name, "has died")
		default:
		}
	}
}

func run(t *testing.T, name string, arguments ...string) string {
	t.Helper()
	out, err := exec.Command(name, arguments...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s %q: %v\n%s", name, arguments, err, out)
	}
	return strings.TrimSpace(string(out))
}
