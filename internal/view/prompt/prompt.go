// Package prompt puts a run's gates and questions to the person at the
// terminal, one at a time, or takes their answers from a pipe.
package prompt

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"topo/flow"
	"topo/internal/backend"
	"topo/internal/view"
)

// Run is what a prompt acts on.
type Run interface {
	Decide(ctx context.Context, decision backend.Decision) (backend.Receipt, error)
	Unattended()
}

// Config is what a Prompter works with.
type Config struct {
	Input  *Input
	Screen *view.Stream
	Launch backend.Launch
	Run    Run
	Texts  view.Texts
	Diff   func(ctx context.Context, ask flow.ID) (string, error)
	Getenv func(string) string
	// Flush writes the progress that belongs above a prompt.
	Flush func()
}

// Prompter asks for decisions until it is stopped, or the person leaves.
type Prompter struct {
	Config
	ctx  context.Context
	stop context.CancelFunc
	busy sync.WaitGroup
	// lent counts the pagers and editors that have the terminal, or have just had it.
	lent atomic.Int64

	mu sync.Mutex
	// queue holds the asks in their order, closed ones too until their turn comes, and waiting the open ones.
	queue   []*open
	waiting map[flow.ID]*open
	// asking is true while a goroutine works through the queue.
	asking bool
	// astray is true once an ask has gone without its answer, which a pipe may still hold.
	astray bool
}

// open is an ask that waits. changed ends the read of an answer to an older form of it.
type open struct {
	ask     flow.Ask
	changed context.CancelFunc
	// answered is true from when a line decides or edits the ask until another is asked for.
	closed, answered bool
	// gone is closed together with the ask.
	gone chan struct{}
	// draft is an edit that was turned down, to go on from.
	draft string
}

// New returns a Prompter that does nothing until something waits.
func New(config Config) *Prompter {
	ctx, stop := context.WithCancel(context.Background())
	return &Prompter{Config: config, ctx: ctx, stop: stop, waiting: map[flow.ID]*open{}}
}

// Waits queues an ask, or updates its votes. It reports whether a prompt will show it.
func (p *Prompter) Waits(ask flow.Ask) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case p.ctx.Err() != nil, ask.Kind == flow.AskUnknown:
		return false
	case !p.Input.terminal && p.Launch.ConcurrentAsks:
		p.Flush()
		p.Screen.Say("Standard input is not read: two prompts of this topology could be open at once, so a line could answer the wrong one.")
		p.leave()
		return false
	}
	if o := p.waiting[ask.ID]; o != nil {
		o.ask = ask
		o.changed()
		return true
	}
	o := &open{ask: ask, changed: func() {}, gone: make(chan struct{})}
	p.queue, p.waiting[ask.ID] = append(p.queue, o), o
	if !p.asking {
		p.asking = true
		p.busy.Go(p.work)
	}
	return true
}

// Closed withdraws an ask that was decided elsewhere or rewound.
func (p *Prompter) Closed(id flow.ID) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if o := p.waiting[id]; o != nil {
		o.closed, p.astray = true, p.astray || !o.answered
		o.changed()
		close(o.gone)
		delete(p.waiting, id)
	}
}

// Lent reports whether a pager or an editor has the terminal, so that Ctrl-C is meant for it.
func (p *Prompter) Lent() bool { return p.lent.Load() > 0 }

// Stop withdraws the prompt, and returns once the screen is free.
func (p *Prompter) Stop() {
	p.mu.Lock()
	p.stop()
	p.mu.Unlock()
	p.busy.Wait()
}

func (p *Prompter) leave() {
	p.stop()
	p.Run.Unattended()
}

func (p *Prompter) work() {
	for o, id := p.next(); o != nil; o, id = p.next() {
		p.Flush()
		p.Screen.Hold()
		stays := p.converse(o)
		p.Screen.Release()
		if !stays {
			p.leave()
		}
		// The run tells of a decision a moment after its receipt, and that belongs above the next prompt.
		select {
		case <-o.gone:
		case <-p.ctx.Done():
		case <-time.After(time.Second):
			p.Closed(id)
		}
	}
}

// next takes the first open ask off the queue. With none, the goroutine that asks must end.
func (p *Prompter) next() (*open, flow.ID) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for len(p.queue) > 0 && p.ctx.Err() == nil {
		o := p.queue[0]
		if p.queue = p.queue[1:]; !o.closed {
			return o, o.ask.ID
		}
	}
	p.asking = false
	return nil, 0
}

// look returns an ask as it stands, and a context that ends when that changes.
func (p *Prompter) look(o *open) (ask flow.Ask, current context.Context, closed bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	o.changed()
	current, o.changed = context.WithCancel(p.ctx)
	o.answered = o.answered && o.closed
	return o.ask, current, o.closed
}
