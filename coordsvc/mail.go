package coordsvc

import (
	"context"

	"aether/coordsvc/bell"
	"aether/coordsvc/store"
	"aether/coordsvc/wire"
)

func (c *call) send(ctx context.Context, p wire.SendParams) (wire.SendResult, error) {
	receipt, err := c.post(ctx, store.Letter{Kind: wire.KindMessage, To: p.ToRunID, Body: p.Body, Key: p.IdempotencyKey})
	return wire.SendResult{MessageID: receipt.MessageID, RecipientStatus: receipt.RecipientStatus}, err
}

func (c *call) ask(ctx context.Context, p wire.SendParams) (wire.AskResult, error) {
	receipt, err := c.post(ctx, store.Letter{Kind: wire.KindQuestion, To: p.ToRunID, Body: p.Body, Key: p.IdempotencyKey})
	return wire.AskResult{QuestionID: receipt.MessageID, RecipientStatus: receipt.RecipientStatus}, err
}

func (c *call) reply(ctx context.Context, p wire.ReplyParams) (wire.ReplyResult, error) {
	receipt, err := c.post(ctx, store.Letter{Kind: wire.KindReply, To: p.QuestionID, Body: p.Body, Key: p.IdempotencyKey})
	return wire.ReplyResult{MessageID: receipt.MessageID}, err
}

// post rings on a replay too: the first attempt may have been killed between
// its commit and its ring.
func (c *call) post(ctx context.Context, letter store.Letter) (store.Receipt, error) {
	letter.From = c.RunID
	receipt, err := c.store.Post(ctx, letter, sender{c.service})
	if receipt.Shared {
		c.reminder.schedule(c.bellOf(receipt.Recipient))
		c.reminder.schedule(c.Notice)
		return receipt, nil
	}
	if err == nil {
		bell.Ring(c.bellOf(receipt.Recipient))
	}
	c.notice.schedule(c.Notice) // even a letter that is refused may have taken others along
	return receipt, err
}

// sender is the service as the store sees it during a post.
type sender struct{ *service }

func (s sender) Pay() error            { return s.limits.sends.take("new messages") }
func (s sender) CanPay() bool          { return s.limits.sends.untilNextToken() == 0 }
func (s sender) Rung() <-chan struct{} { return s.bell.Next() }
func (s sender) Ring(runID string)     { bell.Ring(s.bellOf(runID)) }

func (c *call) inbox(ctx context.Context, p wire.InboxParams) (result wire.InboxResult, err error) {
	c.readers.enter()
	defer func() { c.readers.leave(result.Messages) }()
	rung := c.bell.Next()
	if result, err = c.readInbox(ctx, p.AckToken); err != nil || len(result.Messages) > 0 || p.WaitSeconds == 0 {
		return result, err
	}
	err = c.await(ctx, rung, p.Wait(), func() (bool, error) {
		next, err := c.readInbox(ctx, "")
		result.Messages, result.AckToken = next.Messages, next.AckToken
		return len(next.Messages) > 0, err
	})
	return result, err
}

func (c *call) readInbox(ctx context.Context, ackToken string) (wire.InboxResult, error) {
	batch, err := c.store.ReadInbox(ctx, c.RunID, ackToken, c.conn.listening)
	if batch.Changed {
		c.notice.schedule(c.Notice)
	}
	if batch.Acked {
		c.bell.Ring() // an observer's unread set has changed
	}
	return batch.InboxResult, err
}
