package assistant

import (
	"context"
	"fmt"
	"os"

	"github.com/docker/go-units"

	"aether/coordsvc/wire"
	"aether/internal/approval"
	"aether/internal/fault"
	"aether/internal/savedenv"
)

func (c *call) environment(context.Context, wire.NoParams) (any, error) {
	self, desk := infoOf(c.self), c.service.desk
	result := object{"member": self.Member, "status": self.Status, "started_at": self.CreatedAt, "agent": self.Agent, "image": self.Image,
		"network": self.Network, "host_ports": self.HostPorts, "auto_approve": desk.Auto(c.Member), "pending_approvals": len(desk.List(c.Member)), "saved": nil}
	if !c.Environments().Has(c.Member.User) {
		return result, nil
	}
	manifest, err := c.Environments().Describe(c.Member.User)
	result["saved"] = manifest
	return result, err
}

// saveEnvironment copies the home before it asks, so that nothing can be added once the member has looked.
func (c *call) saveEnvironment(ctx context.Context, _ wire.NoParams) (any, error) {
	if !c.session.saving.TryLock() {
		return nil, fault.WrongState.Errorf("an earlier call to save the environment is still under way; wait for it")
	}
	defer c.session.saving.Unlock()
	snapshot, err := c.self.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	defer os.Remove(snapshot.File)
	outline, err := snapshot.Outline()
	if err != nil {
		return nil, err
	}
	detail := fmt.Sprintf("Image: %s, with this home (%s). It replaces any that you saved before.\n%s", snapshot.Base, units.BytesSize(float64(snapshot.Bytes)), outline)
	request := approval.Request{Title: "Make the assistant's container your image for later runs", Detail: detail, Needs: approval.StartRuns}
	return c.confirm(ctx, request, func(context.Context) (any, error) {
		return object{"image": savedenv.Image, "base_image": snapshot.Base, "files": len(snapshot.Files), "bytes": snapshot.Bytes,
			"left_out": snapshot.LeftOut[:min(len(snapshot.LeftOut), 100)]}, c.Environments().Keep(c.Member.User, snapshot)
	})
}
