package chat

import (
	"context"
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/hcl/v2"

	"topo/flow"
	"topo/flow/conversation"
	"topo/internal/agent"
	"topo/internal/backend"
	"topo/internal/engine"
	"topo/internal/journal"
	"topo/internal/perform"
	"topo/internal/perform/rig"
)

// Idle is the status of a conversation that is ready for the user's next message.
const Idle flow.Status = "idle"

// lockInterval is how often a turn looks whether the one before it has ended.
const lockInterval = 5 * time.Millisecond

// Conversation is one that was opened. It holds nothing between turns, so it needs no closing. It is safe for concurrent use.
type Conversation struct {
	// New is true if Open started it.
	New         bool
	Diagnostics []backend.Diagnostic
	Warnings    []string

	service   Service
	run       journal.Run
	rig       *rig.Rig
	performer *perform.Performer
	functions *hcl.EvalContext

	mu     sync.Mutex
	record *record
	// overrides is true if the request changed the models or the budget.
	overrides bool
	models    map[string]agent.Model
	// entries is the dialogue, as far as it was read or written here.
	entries []agent.Entry
	memory  agent.Memory
}

// Outcome is where a conversation stands.
type Outcome struct {
	Run string `json:"run"`
	// Status is Idle, flow.Waiting (for an operator), flow.Completed or, after a cancel or a crash, flow.Interrupted.
	Status flow.Status `json:"status"`
	// Error says why the last turn failed.
	Error string `json:"error,omitempty"`
	// Confirm is the question that the user's next message answers.
	Confirm string `json:"confirm,omitempty"`
	// Ask is what an operator has yet to decide, and Pipeline the run that the turn waits for.
	Ask      *flow.Ask `json:"ask,omitempty"`
	Pipeline string    `json:"pipeline,omitempty"`
	// Outputs is the JSON object of a conversation that is completed.
	Outputs json.RawMessage `json:"outputs,omitempty"`
	// Unheard is true if the message was not taken, because an earlier turn waits for an operator or has a question for the user.
	Unheard bool `json:"unheard,omitempty"`
}

// ID returns the conversation's id, which is that of its run.
func (c *Conversation) ID() string { return c.run.ID }

// Turn answers a user's message. It waits for a turn that is under way elsewhere,
// and first finishes one that a crash or an operator left. A turn that fails is
// no error: see Outcome. The end of ctx fails the turn. An empty message is GoOn.
func (c *Conversation) Turn(ctx context.Context, message string, observe Observer) (Outcome, error) {
	if err := conversation.CheckMessage(message); err != nil {
		return Outcome{}, translate(err)
	}
	return c.hold(ctx, observe, func(d *drive) error {
		d.attend()
		if err := d.goOn(ctx); err != nil || strings.TrimSpace(message) == "" {
			return err
		}
		// A message that was written before a question was seen is no answer to it.
		state := c.record.state
		if d.unheard = state.InTurn && (!state.AsksUser() || d.askedUser); d.unheard {
			return nil
		}
		if err := d.decide(conversation.Hear{Text: c.clean(message)}); err != nil {
			return err
		}
		return d.converse(ctx)
	})
}

// GoOn shows the user what was said in their absence, and takes an unfinished turn as far as it can go.
func (c *Conversation) GoOn(ctx context.Context, observe Observer) (Outcome, error) {
	return c.Turn(ctx, "", observe)
}

// Resume is GoOn for someone who is not the user, and who may be refused: the user is shown it all later.
func (c *Conversation) Resume(ctx context.Context, observe Observer) (Outcome, error) {
	return c.hold(ctx, observe, func(d *drive) error {
		if state := c.record.state; !state.InTurn || state.AsksUser() {
			return ErrNoTurn
		}
		d.note(&resumed{By: c.service.By})
		return d.goOn(ctx)
	})
}

// ErrNoTurn is Resume's error for a conversation that only the user can move on.
var ErrNoTurn = errors.New("no turn of it is unfinished")

// Wait returns once GoOn may get further than it last did, or with the error of ctx.
func (c *Conversation) Wait(ctx context.Context) error {
	c.mu.Lock()
	facts, outcome := c.record.facts, c.record.outcome()
	c.mu.Unlock()
	if outcome.Status != flow.Waiting || outcome.Ask == nil && outcome.Pipeline == "" {
		return nil
	}
	for {
		if now, err := c.service.Journal.Length(c.run); err != nil || now != facts {
			return err
		}
		if outcome.Ask == nil {
			if _, waits, err := c.pipelineWaits(outcome.Pipeline); err != nil || !waits {
				return err
			}
		}
		if err := pause(ctx, 5*journal.PollInterval); err != nil {
			return err
		}
	}
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (c *Conversation) clean(text string) string {
	return strings.ToValidUTF8(c.rig.Masker.String(text), "\uFFFD")
}

// hold does work under the conversation's lock, once that is free.
func (c *Conversation) hold(ctx context.Context, observe Observer, work func(*drive) error) (Outcome, error) {
	for waited := time.Duration(0); ; waited += lockInterval {
		writer, ok, err := c.service.Journal.TryDrive(c.run)
		if err != nil {
			return Outcome{}, translate(err)
		} else if ok {
			return c.holding(ctx, writer, observe, work)
		}
		if waited == time.Second {
			observe.send(Event{Event: Notice, Time: time.Now(), Run: c.run.ID, Text: "waiting for another turn of this conversation to end"})
		}
		if err := pause(ctx, lockInterval); err != nil {
			return Outcome{}, err
		}
	}
}

func (c *Conversation) holding(ctx context.Context, writer *journal.Writer, observe Observer, work func(*drive) error) (Outcome, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	d := &drive{Conversation: c, writer: writer, observe: observe, since: time.Now()}
	err := d.takeOver(ctx)
	if err == nil {
		err = work(d)
		if stored := d.rest(); stored != nil {
			err = stored
		}
	} else {
		d.fail(err)
	}
	writer.Close()
	outcome := c.record.outcome()
	if outcome.Unheard = d.unheard; d.failure != nil {
		// What is in memory is ahead of the disk.
		c.record, c.entries = newRecord(), nil
	} else if outcome.Ask != nil {
		d.notify(ctx, engine.Notice{Ask: *outcome.Ask})
	}
	return outcome, translate(err)
}

// notify tells of an ask unless that is on record as done, so whoever holds the lock next makes up for a crash.
func (d *drive) notify(ctx context.Context, notice engine.Notice) {
	if err := engine.Announce(ctx, d.service.Journal, d.run, d.performer, notice); err != nil {
		d.notice(err.Error())
	}
}

// takeOver reads what others have stored since this process last held the lock.
func (d *drive) takeOver(ctx context.Context) error {
	j, known := d.service.Journal, d.record.facts
	if err := d.record.catchUp(j, d.run, nil); err != nil {
		return err
	}
	if d.entries == nil || d.record.facts != known {
		d.memory = agent.Memory{} // another process may have had turns forgotten
		if err := d.readEntries(); err != nil {
			return err
		}
	}
	if d.record.status == flow.Running {
		// Its driver died, though its children may live.
		if err := d.killStrays(); err != nil {
			return err
		}
		j.Store(d.run).Sweep()
	}
	if given := d.performer.Run.Overrides; d.overrides && !reflect.DeepEqual(given, d.record.Overrides) {
		d.note(&overridden{given})
	}
	d.serveInbox(ctx)
	return d.failure
}

// attend hands the user what they have missed.
func (d *drive) attend() {
	if !d.record.away {
		return
	}
	for _, event := range d.record.missed {
		d.show(event)
	}
	d.note(&attended{})
}

// goOn takes a turn that was left as far as it can go.
func (d *drive) goOn(ctx context.Context) error {
	if state := d.record.state; !state.InTurn || state.AsksUser() || d.record.ask != nil {
		return nil
	}
	if err := d.decide(conversation.Recover{}); err != nil {
		return err
	}
	return d.converse(ctx)
}
