package containerd

import (
	"context"
	"slices"

	"github.com/containerd/containerd/v2/core/containers"
	"github.com/containerd/containerd/v2/pkg/oci"
	"github.com/opencontainers/runtime-spec/specs-go"
	"golang.org/x/sys/unix"
)

// The second byte of an ioctl's number is its family. That of XFS, which the kernel
// serves in part for every file system, has FS_IOC_RESVSP and its kin, and sets the
// hint by which one written byte takes gigabytes.
const ioctlFamily, xfsIoctls = 0xff00, 'X' << 8

// withoutPreallocation changes a seccomp profile so that the only way to take room
// on a disk is to write, which is slow enough for the disk guard to stop. Programs
// see a file system that cannot preallocate, as on ZFS or NFS 3. A limit on the
// length would not do, since a loop of small calls is nearly as quick as a large one.
func withoutPreallocation(_ context.Context, _ oci.Client, _ *containers.Container, spec *oci.Spec) error {
	profile := spec.Linux.Seccomp
	// A rule without conditions would override those below.
	for i := range profile.Syscalls {
		rule := &profile.Syscalls[i]
		rule.Names = slices.DeleteFunc(rule.Names, func(name string) bool { return name == "fallocate" || name == "ioctl" })
	}
	// Both calls say what they do in their second argument.
	add := func(name string, mask, value uint64, action specs.LinuxSeccompAction, errno *uint) {
		profile.Syscalls = append(profile.Syscalls, specs.LinuxSyscall{Names: []string{name}, Action: action, ErrnoRet: errno,
			Args: []specs.LinuxSeccompArg{{Index: 1, Op: specs.OpMaskedEqual, Value: mask, ValueTwo: value}}})
	}
	unsupported := new(uint(unix.EOPNOTSUPP))
	add("fallocate", unix.FALLOC_FL_PUNCH_HOLE, 0, specs.ActErrno, unsupported)
	add("fallocate", unix.FALLOC_FL_PUNCH_HOLE, unix.FALLOC_FL_PUNCH_HOLE, specs.ActAllow, nil)
	add("ioctl", ioctlFamily, xfsIoctls, specs.ActErrno, unsupported)
	// Seccomp has no masked "not equal", so each bit that can differ has a rule.
	for bit := uint64(1 << 8); bit&ioctlFamily != 0; bit <<= 1 {
		add("ioctl", bit, bit&^xfsIoctls, specs.ActAllow, nil)
	}
	return nil
}
