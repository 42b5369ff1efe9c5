package deploy

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

// service is a service as `docker-compose config` gives it.
type service struct {
	Command     []string
	Environment map[string]string
	Healthcheck struct{ Test []string }
	MemLimit    string `json:"mem_limit"`
	Scale       int
	Ports       []struct {
		HostIP string `json:"host_ip"`
		Target int
	}
	Volumes []struct {
		Type, Source, Target string
		ReadOnly             bool `json:"read_only"`
	}
}

// engine stands in for Docker's. A container is a network namespace on a bridge,
// and a read-only root that holds only what the image does. The bridge has a
// namespace of its own, so that the machine's network is untouched.
type engine struct {
	t *testing.T
	// outside is the bridge's namespace, in which no service's name is known.
	outside, folder string
	// user, environment and owned, the folders that the user owns, are the Dockerfile's.
	user               string
	environment, owned []string
	containers         []*container
}

type container struct {
	service
	name, namespace, address string
	// setUp is the shell commands that mount the container's root.
	setUp, root string
}

func newEngine(t *testing.T) *engine {
	e := &engine{t: t, folder: t.TempDir(), outside: fmt.Sprintf("spillway-test-%d", os.Getpid())}
	if output, err := exec.Command("ip", "netns", "add", e.outside).CombinedOutput(); err != nil {
		t.Skipf("network namespaces cannot be made: %v: %s", err, output)
	}
	t.Cleanup(func() { e.run("ip netns delete " + e.outside) })
	e.run(fmt.Sprintf("ip -n %[1]s link add hub type bridge; ip -n %[1]s address add 192.0.2.1/24 dev hub; ip -n %[1]s link set hub up", e.outside))

	dockerfile, err := os.ReadFile("Dockerfile")
	if err != nil {
		t.Fatal(err)
	}
	argument := func(instruction string) string {
		return string(regexp.MustCompile(`(?m)^` + instruction + ` (.*)$`).FindSubmatch(dockerfile)[1])
	}
	e.user, e.environment = argument("USER"), strings.Fields(argument("ENV"))
	e.owned = strings.Fields(strings.ReplaceAll(argument("RUN mkdir -p"), "/out/own", ""))
	e.run("cd ..; CGO_ENABLED=0 go build -ldflags=-s -o " + e.folder + "/bin/ ./cmd/...")
	return e
}

func (e *engine) run(script string) {
	e.t.Helper()
	if output, err := exec.Command("sh", "-ec", script).CombinedOutput(); err != nil {
		e.t.Fatalf("%s: %v\n%s", script, err, output)
	}
}

func (e *engine) volume(name string) string { return filepath.Join(e.folder, "volumes", name) }

func (e *engine) create(name string, s service) *container {
	number := len(e.containers) + 2
	c := &container{service: s, name: name, namespace: fmt.Sprintf("%s-%d", e.outside, number), address: fmt.Sprintf("192.0.2.%d", number)}
	c.root = filepath.Join(e.folder, c.namespace)
	e.containers = append(e.containers, c)
	e.run("ip netns add " + c.namespace)
	e.t.Cleanup(func() { e.run("ip netns delete " + c.namespace + "; rm -rf /etc/netns/" + c.namespace) })
	e.run(fmt.Sprintf(`ip -n %[1]s link add port%[3]d type veth peer name eth0 netns %[2]s; ip -n %[1]s link set port%[3]d master hub up
		ip -n %[2]s address add %[4]s/24 dev eth0; ip -n %[2]s link set eth0 up; ip -n %[2]s link set lo up
		mkdir -p /etc/netns/%[2]s %[5]s/etc %[5]s/proc; touch /etc/netns/%[2]s/hosts %[5]s/etc/hosts; cp -rl %[6]s/bin %[5]s`,
		e.outside, c.namespace, number, c.address, c.root, e.folder))
	for _, other := range e.containers {
		e.run(fmt.Sprintf("echo %s %s >>/etc/netns/%s/hosts", other.address, other.name, c.namespace))
		e.run(fmt.Sprintf("echo %s %s >>/etc/netns/%s/hosts", c.address, c.name, other.namespace))
	}

	c.setUp = fmt.Sprintf("mount -o bind,ro %[1]s %[1]s; mount --bind /etc/hosts %[1]s/etc/hosts; mount --bind /proc %[1]s/proc; ", c.root)
	for _, v := range s.Volumes {
		source, mode := v.Source, "rw"
		if v.Type == "volume" {
			if source = e.volume(v.Source); v.Source == "" {
				source = e.volume(c.namespace)
			}
			if e.run("mkdir -p " + source); slices.Contains(e.owned, v.Target) {
				e.run("chown " + e.user + " " + source)
			}
		}
		if v.ReadOnly {
			mode = "ro"
		}
		e.run("mkdir -p " + c.root + v.Target)
		c.setUp += fmt.Sprintf("mount -o bind,%s %s %s; ", mode, source, c.root+v.Target)
	}
	return c
}

// command runs words in c, as the image's user. Its mounts end with it.
func (e *engine) command(ctx context.Context, c *container, words []string) *exec.Cmd {
	chroot, _ := exec.LookPath("chroot")
	args := append([]string{"netns", "exec", c.namespace, "sh", "-ec", c.setUp + `exec env -i "$@"`, "sh"}, e.environment...)
	for name, value := range c.Environment {
		args = append(args, name+"="+value)
	}
	return exec.CommandContext(ctx, "ip", slices.Concat(args, []string{chroot, "--userspec=" + e.user, c.root}, words)...)
}

// start runs c's command until the test ends, or until kill, which returns its log.
func (e *engine) start(c *container) (kill func() string) {
	ctx, cancel := context.WithCancel(context.Background())
	var log strings.Builder
	command := e.command(ctx, c, c.Command)
	command.Stdout, command.Stderr = &log, &log
	if err := command.Start(); err != nil {
		e.t.Error(err)
	}
	kill = func() string {
		cancel()
		_ = command.Wait() // It was killed.
		return log.String()
	}
	e.t.Cleanup(func() {
		if log := kill(); e.t.Failed() {
			e.t.Logf("%s at %s logged:\n%s", c.name, c.address, log)
		}
	})
	return kill
}

func (e *engine) awaitHealth(c *container) {
	e.t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(300 * time.Millisecond) {
		if output, err := e.command(e.t.Context(), c, c.Healthcheck.Test[1:]).CombinedOutput(); err == nil {
			return
		} else if time.Now().After(deadline) {
			e.t.Fatalf("%s is not healthy: %v: %s", c.name, err, output)
		}
	}
}

// client runs spillway outside the containers.
func (e *engine) client(args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(e.t.Context(), time.Minute)
	defer cancel()
	output, err := exec.CommandContext(ctx, "ip", append([]string{"netns", "exec", e.outside, e.folder + "/bin/spillway"}, args...)...).CombinedOutput()
	return strings.TrimSpace(string(output)), err
}
