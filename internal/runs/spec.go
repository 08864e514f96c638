package runs

import (
	"context"
	"fmt"

	"aether/containerd"
	"aether/containerd/network"
	"aether/coordsvc/wire"
	"aether/internal/api"
	"aether/internal/checkout"
	"aether/staging"
)

// prepare verifies, mounts and checks all that goes into the container.
func (r *Run) prepare(ctx context.Context, record staging.Sidecar) (spec containerd.Spec, err error) {
	program, err := r.manager.assets.Verify(record.Staged, r.manager.ServerProgram)
	if err != nil {
		return spec, err
	}
	var agent string
	if record.StagedAgent != "" {
		if agent, err = r.manager.assets.Verify(record.StagedAgent, r.manager.AgentProgram); err != nil {
			return spec, err
		}
	}
	rootfs := r.rootfs()
	if err = rootfs.Mount(ctx); err == nil && !record.Assistant {
		err = r.holdingWork(ctx, r.checkout().Mount)
	}
	if err != nil {
		return spec, err
	}
	err = rootfs.Furnish(containerd.Furnishing{
		User: record.User, Hostname: r.name, ResolvConf: network.ResolvConf(record.Network),
		HomeFiles: map[string]string{".gitconfig": record.Author.Config()},
	})
	if err != nil {
		return spec, fmt.Errorf("cannot prepare the image %s: %w", record.Image, err)
	}
	installation, err := r.supplyAgent(record)
	if err != nil {
		return spec, err
	}
	pinned, err := r.mountsOf(record, installation)
	if err != nil {
		return spec, err
	}
	mounts, err := rootfs.Place(record.User, r.ownMounts(program, agent), pinned)
	return containerd.Spec{
		ID: r.id, Hostname: r.name, Root: rootfs.Path(), User: record.User, Mounts: mounts,
		Command: r.firstProcess(record), Env: record.Env, Dir: checkout.WorkspaceDir,
		HostNetwork: record.Network == network.Host, Limits: r.limits(),
	}, err
}

// ownMounts are Aether's mounts, whose targets are thereby reserved.
func (r *Run) ownMounts(program, agent string) []containerd.Mount {
	tree := r.checkout()
	mounts := []containerd.Mount{
		{Source: program, Target: staging.ServerPath, ReadOnly: true},
		{Source: program, Target: staging.CLIPath, ReadOnly: true},
		{Source: r.certificatesFile(), Target: certificatesPath, ReadOnly: true},
	}
	if sockets := r.manager.Paths.Coordination(r.id); r.IsAssistant() {
		mounts = append(mounts, containerd.Mount{Source: sockets, Target: wire.AssistantDir, ReadOnly: true})
	} else {
		mounts = append(mounts, containerd.Mount{Source: sockets, Target: wire.Dir, ReadOnly: true},
			containerd.Mount{Source: tree.Store, Target: checkout.StoreDir, ReadOnly: true},
			containerd.Mount{Source: tree.Merged, Target: checkout.WorkspaceDir})
	}
	if r.sidecar().Agent == api.AgentExec {
		mounts = append(mounts, containerd.Mount{Source: agent, Target: staging.AgentPath, ReadOnly: true})
	}
	return append(mounts, r.rootfs().SystemMounts()...)
}
