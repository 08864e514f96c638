package daemon

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"path/filepath"
	"time"

	"github.com/coreos/go-systemd/v22/activation"
	notify "github.com/coreos/go-systemd/v22/daemon"
	systemd "github.com/coreos/go-systemd/v22/dbus"

	"aether/containerd"
	"aether/internal/api"
	"aether/internal/bus"
	"aether/internal/config"
	"aether/internal/journal"
	"aether/internal/member"
	"aether/internal/runs"
	"aether/internal/unixsock"
)

// System runs the daemon as the systemd service, until ctx ends or it has had
// nothing to do for a while. If it cannot start, the error is a [Failure].
func System(ctx context.Context) error {
	p := parts{paths: runs.Paths{State: "/var/lib/aether", Runtime: "/run/aetherd"}, authority: bus.Polkit}
	if sockets := activation.Files(true); len(sockets) == 2 { // in the order of aetherd.socket
		p.notices, _ = net.FilePacketConn(sockets[0])
		p.control, _ = net.FileListener(sockets[1])
	}
	if p.notices == nil || p.control == nil {
		return errors.New("systemd starts aetherd: systemctl enable --now aetherd.socket; without systemd, run: aetherd standalone")
	}
	if handler, journaled := journal.Handler("aetherd"); journaled {
		slog.SetDefault(slog.New(handler))
	}
	started := false
	err := serveSystem(ctx, p, func() { started = true; tellSystemd(notify.SdNotifyReady) })
	if err != nil && !started && ctx.Err() == nil {
		return refuse(p.paths, err)
	}
	return err
}

func serveSystem(ctx context.Context, p parts, ready func()) error {
	lock, err := claim(p.paths.State)
	if err != nil {
		return err
	}
	defer lock.Close()
	p.configPath, p.agentsDir = config.SystemPath, "/etc/aether/agents.d"
	p.config, p.configFault = systemConfig(p.paths)
	p.containerd = containerd.Options{Address: string(p.config.Containerd), Systemd: true}
	if p.users.run, err = member.LookupUser("aether-run"); err == nil {
		p.users.coord, err = member.LookupUser("aether-coord")
	}
	if err != nil {
		return fmt.Errorf("%w; create Aether's users: systemd-sysusers", err)
	}
	if p.bus, err = unixsock.Dial(api.SystemBusSocket); err != nil {
		return fmt.Errorf("cannot reach the system bus: %w", err)
	}
	manager, err := systemd.NewSystemConnectionContext(context.WithoutCancel(ctx))
	if err != nil {
		return fmt.Errorf("cannot reach systemd: %w", err)
	}
	defer manager.Close()
	p.host, p.bookmark = units{manager}, filepath.Join(p.paths.Runtime, "journaled")
	return serve(ctx, p, func(d daemon) error {
		ready()
		feeding, stopFeeding := context.WithCancel(ctx)
		defer stopFeeding()
		go d.feedWatchdog(feeding)
		return d.waitUntilIdle(ctx, time.Duration(p.config.IdleExit))
	})
}
