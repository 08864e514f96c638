package runs

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"aether/bridge/probe"
	"aether/containerd"
	"aether/containerd/network"
	"aether/coordsvc/wire"
	"aether/internal/api"
	"aether/internal/certificates"
	"aether/internal/durable"
	"aether/internal/member"
	"aether/internal/mountfs"
	"aether/internal/terminal"
	"aether/staging"
)

const maxProbeOutput = 1 << 20

// trial is a throwaway run with no checkout, which nobody is told of. Its sidecar
// says that it is provisioning, so after a crash the next daemon erases it.
type trial struct {
	*Run
	options api.DiagnoseOptions
	program string // the staged aether-server
}

// tryOut checks overlays and, if one can be started, a container from inside.
func (m *Manager) tryOut(ctx context.Context, owner member.Member, options api.DiagnoseOptions, program string, startable bool) []api.Finding {
	t := trial{m.newRun(staging.Sidecar{ID: NewID(), Name: "doctor", CreatedAt: time.Now().UTC(), State: staging.State{Status: wire.StatusProvisioning},
		Member: owner, User: m.userOf(owner), Image: containerd.HostImage, Network: network.Outbound}), options, program}
	err := t.checkOverlay(ctx)
	findings := []api.Finding{api.Found(api.CheckOverlay, "works in "+m.Paths.State, err)}
	if err != nil || !startable {
		t.discard(func(ctx context.Context) error { // without containerd, which may be down
			if err := t.rootfs().Remove(ctx); err != nil {
				return err
			}
			return os.RemoveAll(t.dir())
		})
		return findings
	}
	defer t.discard(func(ctx context.Context) error { return t.erase(ctx, func(context.Context) error { return nil }) })
	inside, err := t.probe(ctx)
	return append(append(findings, api.Found(api.CheckContainer, "one starts, as "+t.sidecar().User.Name, err)), inside...)
}

// discard goes on trying in the background, if it must.
func (t trial) discard(remove func(context.Context) error) {
	ctx, cancel := context.WithTimeout(t.manager.lifetime, probe.Patience)
	defer cancel()
	_ = t.pursue(ctx, "cannot remove the doctor's container", remove)
}

// checkOverlay mounts where the image's /usr goes, which is what a removal unmounts.
func (t trial) checkOverlay(ctx context.Context) error {
	if err := durable.MkdirAll(t.dir(), 0o700); err != nil {
		return err
	}
	if err := t.write(t.sidecar()); err != nil {
		return err
	}
	if _, err := t.rootfs().Create(ctx); err != nil {
		return err
	}
	if err := mountfs.CheckOverlay(t.checkoutDir(), filepath.Join(t.rootfs().Path(), "usr")); err != nil {
		return err
	}
	return t.rootfs().Mount(ctx)
}

// probe returns what was found inside the container. Its error is the container's own.
func (t trial) probe(ctx context.Context) (findings []api.Finding, err error) {
	// A caller that hangs up changes nothing: containerd would go on.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 3*probe.Patience)
	defer cancel()
	if err := t.takeSeat(ctx); err != nil {
		return nil, err
	}
	request := probe.Request{Closed: network.ClosedAddress(), Reach: t.options.Reach}
	if err := os.MkdirAll(t.manager.Paths.Coordination(t.id), 0o755); err != nil {
		return nil, err
	}
	if !t.manager.Sockets {
		findings = append(findings, api.Found(api.CheckCoordination, "switched off in the config", nil))
	} else if err := errors.Join(t.checkService(), t.listen(ctx)); err != nil {
		findings = append(findings, api.Found(api.CheckCoordination, "", err))
	} else {
		request.Coordination = true
	}
	var variables map[string]string
	if len(request.Reach) > 0 { // or else even the name of a proxy is not looked up
		variables = t.options.Variables()
	}
	proxies, ports := network.ProxyEnv(variables, network.Outbound)
	spec, err := t.prepare(request, proxies)
	if err != nil {
		return findings, err
	}
	tty, err := terminal.Open(t.terminalDir(), maxProbeOutput, func() (func(), error) { return func() {}, nil })
	if err != nil {
		return findings, err
	}
	closeTerminal := sync.OnceValue(tty.Close)
	defer func() { _ = closeTerminal() }()
	stdin, stdout := tty.FIFOs()
	task, err := t.space().Create(ctx, spec, stdin, stdout)
	if err != nil {
		return findings, err
	}
	helper, offline := network.Connect(network.Link{PID: task.PID(), HostPorts: ports, UID: spec.User.UID, GID: spec.User.GID, Helper: t.manager.NetProgram})
	if offline == nil {
		go func() { _ = helper.Wait() }() // it ends with the container
	}
	if err = task.Start(ctx); err == nil {
		_, err = task.Wait(ctx)
	}
	if err := errors.Join(err, t.space().Destroy(ctx, t.id), closeTerminal()); err != nil {
		return findings, err
	}
	inside, err := t.readFindings()
	if offline != nil { // which says more than its effects do
		inside = append(slices.DeleteFunc(inside, func(f api.Finding) bool { return f.Check == api.CheckNetwork }), api.Found(api.CheckNetwork, "", offline))
	}
	return append(findings, inside...), err
}

// prepare gives the probe a run's user, name service, proxies and certificates.
func (t trial) prepare(request probe.Request, env environment) (spec containerd.Spec, err error) {
	rootfs, user := t.rootfs(), t.sidecar().User
	argument, err := json.Marshal(request)
	err = errors.Join(err, rootfs.Furnish(containerd.Furnishing{User: user, Hostname: t.name, ResolvConf: network.ResolvConf(network.Outbound)}),
		os.WriteFile(t.certificatesFile(), slices.Concat(certificates.Host(), []byte("\n"+t.options.Certificates)), 0o444))
	if err != nil {
		return spec, err
	}
	env["SSL_CERT_FILE"] = certificatesPath
	mounts, err := rootfs.Place(user, append([]containerd.Mount{
		{Source: t.manager.Paths.Coordination(t.id), Target: wire.Dir, ReadOnly: true},
		{Source: t.program, Target: staging.ServerPath, ReadOnly: true},
		{Source: t.manager.AgentProgram, Target: staging.AgentPath, ReadOnly: true},
		{Source: t.certificatesFile(), Target: certificatesPath, ReadOnly: true},
	}, rootfs.SystemMounts()...), nil)
	return containerd.Spec{ID: t.id, Hostname: t.name, Root: rootfs.Path(), User: user, Mounts: mounts,
		Command: []string{staging.ServerPath, "init", "--", staging.AgentPath, probe.Argument, string(argument)}, Env: env.list(), Dir: "/", Limits: t.limits()}, err
}

func (t trial) readFindings() (findings []api.Finding, err error) {
	var output bytes.Buffer
	if err := terminal.Transcript(t.terminalDir(), &output); err != nil {
		return nil, err
	}
	var results []probe.Result
	if json.Unmarshal(output.Bytes(), &results) != nil {
		return nil, fmt.Errorf("aether-server does not work in a container (%.200q); reinstall Aether, and restart aetherd", output.String())
	}
	for _, result := range results {
		check, failure := api.CheckNetwork, error(nil)
		if result.Coordination {
			check = api.CheckCoordination
		}
		if result.Error != "" {
			failure = errors.New(result.Error)
		}
		findings = append(findings, api.Found(check, result.Detail, failure))
	}
	return findings, nil
}
