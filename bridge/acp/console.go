package acp

import (
	"bufio"
	"errors"
	"io"
	"regexp"
	"strings"
	"sync"

	"golang.org/x/term"

	"aether/bridge/acp/inband"
	"aether/internal/await"
)

const promptMark = "> "

// What a member can ask for, at the terminal or through aetherd.
type (
	said struct {
		text  string
		shown bool // it was typed, and so stands on the screen
	}
	answered    struct{ option string }
	interrupted struct{}
	quit        struct{}
)

// console is the run's terminal: output above, and a line editor below it.
type console struct {
	editor  *term.Terminal
	asked   chan any
	strokes chan stroke
	repaint await.Nudge

	// Only the editor's goroutine uses these.
	unread  string
	leaving bool // the last key was Ctrl-D

	mu           sync.Mutex
	idle, typing bool
}

func newConsole(in io.Reader, out io.Writer) *console {
	c := &console{asked: make(chan any), strokes: make(chan stroke), repaint: await.NewNudge()}
	c.editor = term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{readerFunc(c.readKey), out}, "")
	c.editor.SetBracketedPasteMode(true)
	go func() {
		defer close(c.strokes)
		keys := keyboard{in: bufio.NewReader(in)}
		for s, err := keys.next(); err == nil; s, err = keys.next() {
			c.strokes <- s
		}
	}()
	go c.edit()
	return c
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

// errRepaint leaves ReadLine, which draws a new prompt only on entry.
var errRepaint = errors.New("repaint")

var typedAnswer = regexp.MustCompile(`^/([0-9]+[a-z])$`)

func (c *console) edit() {
	for {
		line, err := c.editor.ReadLine()
		if errors.Is(err, errRepaint) {
			continue
		} else if errors.Is(err, io.EOF) {
			c.asked <- quit{}
			return
		}
		line = unpaste.Replace(line)
		blank := strings.TrimSpace(line) == ""
		c.change(func() { c.idle, c.typing = c.idle && blank, false })
		if match := typedAnswer.FindStringSubmatch(strings.TrimSpace(line)); match != nil {
			c.asked <- answered{match[1]}
		} else if !blank {
			c.asked <- said{text: line, shown: true}
		}
	}
}

// readKey feeds the editor, and acts itself on all that is not editing. The
// editor has dealt with every earlier key by then, so the order holds.
func (c *console) readKey(p []byte) (int, error) {
	for c.unread == "" {
		select {
		case <-c.repaint:
			return 0, errRepaint
		case s, open := <-c.strokes:
			if !open {
				return 0, io.EOF
			}
			if c.unread = c.take(s); c.unread != "" && !c.change(func() { c.typing = true }) {
				return 0, errRepaint
			}
		}
	}
	n := copy(p, c.unread)
	c.unread = c.unread[n:]
	return n, nil
}

func (c *console) take(s stroke) (keys string) {
	c.mu.Lock()
	idle, typing := c.idle, c.typing
	c.mu.Unlock()
	again := c.leaving
	c.leaving = s.key == keyCtrlD && !typing
	switch {
	case s.message.Verb == inband.Say:
		c.asked <- said{text: s.message.Text}
	case s.message.Verb == inband.Steer:
		c.asked <- steered{s.message.Text}
	case s.message.Verb == inband.Answer:
		c.asked <- answered{s.message.Text}
	case s.key == keyCtrlC:
		c.asked <- interrupted{}
		if idle && typing {
			return clearLine
		}
	case c.leaving && again:
		c.asked <- quit{}
	case c.leaving:
		c.print(styled(dim, "Press Ctrl-D again to end the run."))
	case s.key == keyCtrlD:
		return keyDelete
	default:
		return s.key
	}
	return ""
}

// change shows the prompt only to an idle or a typing person: each repaint of
// it is a line in the log. It reports whether the prompt stays as it was.
func (c *console) change(state func()) (same bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	before := c.idle || c.typing
	state()
	if before == (c.idle || c.typing) {
		return true
	}
	if before {
		c.editor.SetPrompt("")
	} else {
		c.editor.SetPrompt(promptMark)
	}
	_, _ = c.editor.Write([]byte("\r"))
	c.repaint.Send()
	return false
}

func (c *console) setIdle(idle bool) { c.change(func() { c.idle = idle }) }

// print puts lines above the one being typed. They must be escaped already.
func (c *console) print(lines string) {
	_, _ = c.editor.Write([]byte("\r" + lines + "\n")) // a terminal that has gone sends SIGHUP
}

func (c *console) close() {
	c.setIdle(false)
	c.editor.SetBracketedPasteMode(false)
}
