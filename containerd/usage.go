package containerd

import (
	"context"
	"strings"
)

// SnapshotDir holds what the run has written into an OCI image. That lies with
// containerd; all else of a root file system is in its own directory. It is empty
// for the host's image, and while containerd does not answer.
func (r Rootfs) SnapshotDir(ctx context.Context) string {
	if r.image == HostImage {
		return ""
	}
	mounts, _ := r.space.sdk.SnapshotService(snapshotter).Mounts(r.space.scope(ctx), r.id)
	for _, mount := range mounts {
		if mount.Type == "bind" { // an image without layers
			return mount.Source
		}
		for _, option := range mount.Options {
			if dir, ok := strings.CutPrefix(option, "upperdir="); ok {
				return dir
			}
		}
	}
	return ""
}
