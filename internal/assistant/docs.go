package assistant

import (
	"context"

	"aether/coordsvc/wire"
	"aether/docs"
)

func (c *call) docs(_ context.Context, p wire.DocsParams) (any, error) {
	if p.Topic == "" {
		return object{"topics": docs.Topics()}, nil
	}
	text, found := docs.Read(p.Topic)
	if !found {
		return nil, wire.Errorf(wire.CodeNotFound, "there is no topic %.80q; leave it out to list them", p.Topic)
	}
	return object{"topic": p.Topic, "text": text}, nil
}
