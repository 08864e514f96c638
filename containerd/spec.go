package containerd

import (
	"context"

	"github.com/containerd/containerd/v2/contrib/seccomp"
	"github.com/containerd/containerd/v2/core/containers"
	"github.com/containerd/containerd/v2/pkg/oci"
	"github.com/opencontainers/runtime-spec/specs-go"
	"golang.org/x/sys/unix"

	"aether/internal/member"
)

// Spec describes a run's container.
type Spec struct {
	ID, Hostname string
	Root         string // a mounted Rootfs
	User         member.User
	Command, Env []string
	Dir          string
	Mounts       []Mount // from Rootfs.Place
	HostNetwork  bool
	Limits       Limits
	Size         Size
}

// Limits bound a container, or all of a member's. Zero sets no limit, and needs no cgroup controller.
type Limits struct {
	Memory uint64  `json:"memory,omitempty"` // bytes, swap included
	CPUs   float64 `json:"cpus,omitempty"`
	// Processes counts threads too. It follows from the configuration at each start.
	Processes int64 `json:"-"`
}

// Size is that of a terminal.
type Size struct{ Rows, Columns uint16 }

const cpuPeriod = 100_000 // microseconds

func (s Spec) options(cgroup string) []oci.SpecOpts {
	options := []oci.SpecOpts{
		oci.WithRootFSPath(s.Root), oci.WithHostname(s.Hostname), oci.WithCgroup(cgroup),
		oci.WithCapabilities(nil), oci.WithNoNewPrivileges,
		// The profile depends on the capabilities, so it comes after them.
		seccomp.WithDefaultProfile(), withoutPreallocation,
		oci.WithDefaultUnixDevices, oci.WithoutRunMount,
		s.withProcess, s.withMounts,
	}
	if s.HostNetwork {
		options = append(options, oci.WithHostNamespace(specs.NetworkNamespace))
	}
	if s.Limits.Memory > 0 {
		options = append(options, oci.WithMemoryLimit(s.Limits.Memory), oci.WithMemorySwap(int64(s.Limits.Memory)))
	}
	if s.Limits.CPUs > 0 {
		options = append(options, oci.WithCPUCFS(int64(s.Limits.CPUs*cpuPeriod), cpuPeriod))
	}
	if s.Limits.Processes > 0 {
		options = append(options, oci.WithPidsLimit(s.Limits.Processes))
	}
	return options
}

func (s Spec) withProcess(_ context.Context, _ oci.Client, _ *containers.Container, spec *oci.Spec) error {
	// The default of 1024 is too few for a build, and containerd's own limit is
	// often so high that programs that loop over it hang.
	var files unix.Rlimit
	if err := unix.Getrlimit(unix.RLIMIT_NOFILE, &files); err != nil {
		return err
	}
	limit := min(files.Max, 524288)
	process := spec.Process
	process.Rlimits = []specs.POSIXRlimit{{Type: "RLIMIT_NOFILE", Soft: limit, Hard: limit}}
	process.User = specs.User{UID: s.User.UID, GID: s.User.GID, Umask: new(uint32(0o022))}
	process.Args, process.Env, process.Cwd = s.Command, s.Env, s.Dir
	process.Terminal, process.ConsoleSize = true, s.Size.box()
	// When the host runs out of memory, a run should go before its services.
	process.OOMScoreAdj = new(200)
	return nil
}

func (s Size) box() *specs.Box {
	if s.Rows == 0 || s.Columns == 0 {
		return &specs.Box{Height: 24, Width: 80}
	}
	return &specs.Box{Height: uint(s.Rows), Width: uint(s.Columns)}
}

func (s Spec) withMounts(_ context.Context, _ oci.Client, _ *containers.Container, spec *oci.Spec) error {
	spec.Linux.RootfsPropagation = "rprivate"
	for _, mount := range s.Mounts {
		options := []string{"rbind", "rprivate", "nosuid", "nodev"}
		if mount.alone {
			options[0] = "bind"
		}
		if mount.ReadOnly {
			options = append(options, "ro")
		}
		spec.Mounts = append(spec.Mounts, specs.Mount{Type: "bind", Source: mount.Source, Destination: mount.Target, Options: options})
	}
	return nil
}
