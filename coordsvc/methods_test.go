package coordsvc

import (
	"strings"
	"testing"
	"time"

	"aether/coordsvc/bell"
	"aether/coordsvc/store"
	"aether/coordsvc/wire"
	"aether/internal/must"
)

func TestResultsOnTheWire(t *testing.T) {
	h := newHost(t)
	a := h.run("a").dial()
	equal(t, string(a.call(wire.MethodStatus, "{}").Result), `{"wire_version":"v3","run_id":"a","workspace_id":"w","member_id":"m",`+
		`"peers":[],"unread":0,"capabilities":["coord.status","coord.send","coord.ask","coord.reply","coord.inbox","coord.report"]}`)
	equal(t, string(a.call(wire.MethodInbox, `{"ack_token":"stale"}`).Result), `{"messages":[]}`)
	h.run("b")
	contains(t, a.call(wire.MethodStatus, "null").Result, `"peers":[{"run_id":"b","member_id":"m","state":"workspace","run_status":"running"}],"peer_total":1,`)
	fails(t, a.call(wire.MethodSend, `{"from_run_id":"b","to_run_id":"a","body":"x","idempotency_key":"k"}`).Error, wire.CodeInvalidParams)
}

func TestQuestionAndReplyWakeTheirWaiters(t *testing.T) {
	h, ctx := newHost(t), t.Context()
	a, b := h.run("a"), h.run("b")
	waiters := []rawConn{b.startWait(), b.startWait()}
	asked := must.Get(a.Ask(ctx, wire.SendParams{ToRunID: "b", Body: "yours?", IdempotencyKey: "k"}))
	equal(t, asked.RecipientStatus, wire.StatusRunning)
	batch := waiters[0].read().Result
	contains(t, batch, `"kind":"question","correlation_id":"`+asked.QuestionID+`","from_run_id":"a","body":"yours?"`)
	equal(t, waiters[1].read().Result, batch)

	waiter := a.startWait()
	replied := must.Get(b.Reply(ctx, wire.ReplyParams{QuestionID: asked.QuestionID, Body: "mine", IdempotencyKey: "k"}))
	contains(t, waiter.read().Result, `"id":"`+replied.MessageID+`","kind":"reply","correlation_id":"`+asked.QuestionID)

	// A frozen batch returns at once, however long the caller would wait.
	token := must.Get(b.Inbox(ctx, wire.InboxParams{WaitSeconds: 30})).AckToken
	start := time.Now()
	equal(t, must.Get(b.Inbox(ctx, wire.InboxParams{AckToken: token, WaitSeconds: 1})), wire.InboxResult{Messages: []wire.Message{}, Acked: true})
	if time.Since(start) < time.Second {
		t.Error("an empty inbox did not wait")
	}
}

// silent is a sender that rings nobody.
type silent struct{ store.Sender }

func (silent) CanPay() bool { return false } // so that it never waits in the tray
func (silent) Pay() error   { return nil }

func TestWaitReadsAgainWhenItExpires(t *testing.T) {
	h := newHost(t)
	h.run("a")
	waiter := h.run("b").dialAccepted()
	waiter.write(requestLine(wire.MethodInbox, `{"wait_seconds":2}`))
	time.Sleep(50 * time.Millisecond)
	must.Get(h.Post(t.Context(), store.Letter{Kind: wire.KindMessage, From: "a", To: "b", Body: "unrung", Key: "k"}, silent{}))
	contains(t, waiter.read().Result, "unrung")
}

func TestLargestBatch(t *testing.T) {
	h := newHost(t)
	a, b := h.run("a"), h.run("b")
	body := strings.Repeat("\x01", wire.MaxBodyBytes)
	for range wire.MaxUnread {
		must.Succeed(a.send("b", body))
	}
	equal(t, fails(t, a.send("b", "more"), wire.CodeConflict).Data, &wire.ErrorData{Reason: wire.ReasonInboxFull})
	batch := must.Get(b.Inbox(t.Context(), wire.InboxParams{})).Messages
	equal(t, []any{len(batch), batch[wire.MaxUnread-1].Body}, []any{wire.MaxUnread, body})
}

func TestSettingsAndClosingApplyToARunningService(t *testing.T) {
	h, ctx := newHost(t), t.Context()
	a, b := h.run("a"), h.run("b")
	waiter := b.startWait()

	h.set(func(s *store.Settings) { s.Coordination = store.CoordinationIdentityOnly })
	equal(t, must.Get(a.Status(ctx)).Capabilities, []string{wire.MethodStatus})
	conn := a.dial()
	for _, method := range []string{wire.MethodSend, wire.MethodAsk, wire.MethodReply, wire.MethodInbox, wire.MethodReport} {
		contains(t, fails(t, conn.call(method, "{}").Error, wire.CodeUnavailable).Message, method+": ")
	}
	bell.Ring(h.config.Bells + "/b")
	fails(t, waiter.read().Error, wire.CodeUnavailable)

	h.set(func(s *store.Settings) { s.Coordination = store.CoordinationOff })
	fails(t, a.status(), wire.CodeUnavailable)
	h.set(func(*store.Settings) {})
	must.Succeed(a.send("b", "on again"))

	closing := running("a")
	closing.Closing = true
	must.Succeed(h.PutRun(ctx, closing))
	fails(t, a.send("b", "too late"), wire.CodeUnavailable)
	must.Succeed(h.ForgetRun(ctx, "b"))
	fails(t, b.status(), wire.CodeNotFound)
	equal(t, a.starts.Load(), 1)
}

func TestRequestBucketCountsBadRequestsAcrossConnections(t *testing.T) {
	h := newHost(t)
	h.set(func(s *store.Settings) { s.Requests = store.Bucket{Burst: 3, Refill: time.Hour} })
	a, b := h.run("a"), h.run("b")
	conn := a.dial()
	conn.write("nonsense\n")
	fails(t, conn.read().Error, wire.CodeParse)
	fails(t, a.dial().call("dev.nothing", "{}").Error, wire.CodeUnknownMethod)
	must.Succeed(a.status())

	data := fails(t, a.status(), wire.CodeConflict).Data
	if retry := time.Duration(data.RetryAfterMS) * time.Millisecond; data.Reason != wire.ReasonRate || retry < 50*time.Minute || retry > time.Hour+time.Millisecond {
		t.Errorf("got %+v", data)
	}
	must.Succeed(b.status())
	h.set(func(*store.Settings) {})
	must.Succeed(a.status())
}

func TestSendBucketCountsOnlyNewMessages(t *testing.T) {
	h, ctx := newHost(t), t.Context()
	h.set(func(s *store.Settings) { s.Sends = store.Bucket{Burst: 2, Refill: time.Hour} })
	a := h.run("a")
	h.run("b")
	params := wire.SendParams{ToRunID: "b", Body: "once", IdempotencyKey: "k"}
	receipt := must.Get(a.Send(ctx, params))
	fails(t, a.send("nobody", "refused"), wire.CodeNotFound)
	must.Get(a.Send(ctx, params))
	must.Succeed(a.send("b", "twice"))
	equal(t, fails(t, a.send("b", "thrice"), wire.CodeConflict).Data.Reason, wire.ReasonRate)
	equal(t, must.Get(a.Send(ctx, params)), receipt)
}
