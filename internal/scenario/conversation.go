package scenario

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"topo/flow"
	"topo/flow/conversation"
	"topo/internal/agent"
	"topo/internal/chat"
	"topo/internal/eval"
	"topo/topology"
)

// dialogue drives a conversation.Machine, with the turn loop between it and the scripted model.
type dialogue struct {
	*play
	machine *conversation.Machine
	state   *conversation.State
	log     agent.MemoryLog
	// direction is the loop's last, which a call that waited for a person goes on with.
	direction agent.Direction
	speaker   string
	order     []string
	turn      turn
}

// turn is what followed the user's last message.
type turn struct {
	order, said, actions []string
	prompt, failure      string
	modelCalls           int
}

func newDialogue(p *play) *dialogue {
	c := &dialogue{play: p, state: conversation.NewState()}
	functions := p.topology().Context(topology.Host{Ambiguous: func() bool { return false }, ReadFile: topology.ReadFile})
	c.machine = conversation.NewMachine(p.topology(), functions, c.state)
	return c
}

func (c *dialogue) decide(event conversation.Event) error {
	facts, err := c.machine.Decide(event)
	for _, fact := range facts {
		c.covered.route(c.speaker, fact)
		if shown := chat.EventOf(fact); shown.Event == chat.Reply || shown.Event == chat.Confirm {
			c.say(shown.Text)
		}
		switch fact := fact.(type) {
		case *conversation.Entered:
			c.speaker, c.order, c.turn.order = fact.Agent, append(c.order, fact.Agent), append(c.turn.order, fact.Agent)
		case *conversation.Heard:
			c.speaker, c.log = "", nil // a scripted model needs no earlier turn
		case *conversation.CameBack:
			c.speaker = fact.Agent
		case *conversation.TurnEnded:
			c.turn.failure = fact.Error
		}
	}
	return err
}

func (c *dialogue) say(text string) {
	if strings.TrimSpace(text) != "" {
		c.turn.said = append(c.turn.said, text)
	}
}

func (c *dialogue) advance(s *stage, first bool) {
	var event conversation.Event = conversation.Hear{Text: s.message}
	if c.turn = (turn{}); first {
		event = conversation.Open{Run: runID, Inputs: c.test.inputs, Variables: c.test.variables}
	}
	if err := c.decide(event); err != nil {
		_ = c.derail(s.at, "This was refused: "+err.Error(), "")
	}
	if c.settle(); !c.state.InTurn || c.state.Ask != nil || c.derailed != nil {
		return
	}
	model := &model{play: c.play, speaker: c.state.Agent, onRemark: c.say}
	task := agent.Task{Attempt: int64(c.state.Turns), Prompt: c.state.Message, Log: &c.log, MaxTurns: math.MaxInt, Steer: c.steer}
	for again := true; again; {
		_, err := agent.Loop{Model: model}.Run(c.ctx, &task)
		suspended, waits := errors.AsType[*agent.Suspended](err)
		if again = false; waits && suspended.Question.Confirm {
			task.Answer = c.confirm(suspended.Question)
			again = task.Answer != nil
		} else if err != nil && !waits && c.derailed == nil {
			_ = c.decide(conversation.Fail{Error: err.Error()}) // it is never refused
		}
	}
	c.turn.modelCalls = model.calls
}

// confirm returns an operator's word on a call of one of the agent's own tools, if the script has one.
func (c *dialogue) confirm(question agent.Question) *agent.Answer {
	l := c.take(cue{role: byPerson, name: c.state.Agent()})
	if l == nil {
		return nil
	} else if l.verb == verbAnswer {
		c.misplaced(l, question.Text)
		return nil
	}
	c.heard(l, nil)
	return &agent.Answer{Key: question.Key, Text: l.note, Yes: l.verb == verbApprove}
}

// settle answers the machine's calls of tools, and its asks of operators, for as long as the script has lines.
func (c *dialogue) settle() {
	for c.derailed == nil {
		if call := c.state.Call; call != nil {
			c.call(call)
		} else if ask := c.state.Ask; ask == nil || ask.Who == conversation.User {
			return
		} else if l := c.take(cue{role: byPerson, name: ask.Action}); l == nil {
			return
		} else if (ask.Who == conversation.Escalation) != (l.verb == verbAnswer) {
			c.misplaced(l, ask.Question)
		} else {
			c.heard(l, c.decide(conversation.Answer{ID: ask.ID, Yes: l.verb == verbApprove, Text: cmp.Or(l.text, l.note), By: l.by}))
		}
	}
}

func (c *dialogue) call(call *conversation.Called) {
	name, declared := cmp.Or(call.Tool, call.Action), c.cast.tools[call.Tool]
	scope, err := c.names()
	var output string
	if err == nil {
		output, err = c.callTool(name, declared, c.topology().Agent(call.Agent), scope, call.Arguments)
	}
	returned := conversation.Return{ID: call.ID, Output: json.RawMessage(output)}
	if err == nil && declared != nil {
		returned.Output, err = chat.ToolOutput(declared, output)
	}
	if err != nil {
		returned = conversation.Return{ID: call.ID, Error: err.Error()}
	}
	if c.derailed == nil {
		_ = c.decide(returned) // it is never refused
	}
}

func (c *dialogue) steer(_ context.Context, step agent.Step) (agent.Direction, error) {
	if step.Pending {
		return c.direction, nil
	} else if step.Replied {
		_ = c.decide(conversation.Reply{Text: step.Text}) // it is never refused
		c.settle()
	}
	_ = c.decide(conversation.Consult{Calls: step.Turn}) // it is never refused
	prompt := c.state.Prompt
	if prompt == nil || c.derailed != nil {
		return agent.Direction{Stop: true}, nil
	}
	c.turn.prompt, c.turn.actions = prompt.System, prompt.Actions
	scope, err := c.names()
	c.direction = agent.Direction{System: prompt.System}
	c.direction.Tools, c.direction.Confirm = c.toolsOf(c.topology().Agent(prompt.Agent), scope)
	for _, action := range prompt.Actions {
		c.direction.Tools = append(c.direction.Tools, tool{action, func(ctx context.Context, arguments json.RawMessage) (string, error) {
			return c.act(conversation.Choose{Entry: prompt.Entry, CallID: agent.CallID(ctx), Action: action, Arguments: arguments})
		}})
	}
	return c.direction, err
}

func (c *dialogue) act(choice conversation.Choose) (string, error) {
	if err := c.decide(choice); err != nil {
		return "", err
	}
	c.settle()
	switch acted := c.state.Acted[choice.CallID]; {
	case c.derailed != nil:
		return "", errDerailed
	case acted == nil:
		return "", &agent.Suspended{}
	default:
		return chat.ActionResult(acted)
	}
}

// status tells more apart than a stored conversation's does: a turn that failed, and one that waits for the user's yes.
func (c *dialogue) status() flow.Status {
	switch {
	case c.state.Closed != nil:
		return flow.Completed
	case c.state.InTurn:
		return flow.Waiting
	case c.turn.failure != "":
		return flow.Failed
	}
	return chat.Idle
}

func (c *dialogue) standing() string {
	text := "The agents of this turn: " + trail(c.turn.order) + "."
	if ask := c.state.Ask; ask != nil {
		return fmt.Sprintf("%s %s waits for a person: %s", text, ask.Action, agent.Clip(ask.Question, maxShown))
	} else if c.turn.failure != "" {
		return text + " The turn failed: " + agent.Clip(c.turn.failure, maxShown)
	}
	return text
}

func (c *dialogue) names() (eval.Scope, error) {
	names, err := c.machine.Names()
	return eval.Scope{Run: c.values, Topology: c.topology(), Extra: names}, err
}

func (c *dialogue) scope() (eval.Scope, error) {
	scope, err := c.names()
	outputs := cty.EmptyObjectVal
	if err == nil && c.state.Closed != nil {
		outputs, err = object(c.state.Closed.Outputs)
	}
	if err != nil {
		return scope, err
	}
	t := c.turn
	run := map[string]cty.Value{"status": cty.StringVal(string(c.status())), "outputs": outputs}
	// These two grow with every turn, so making them unasked would take quadratic time.
	if c.stage.readsRun("order") {
		run["order"] = words(c.order)
	}
	if c.stage.readsRun("calls") {
		run["calls"] = c.callsValue()
	}
	scope.Extra["run"] = cty.ObjectVal(run)
	scope.Extra["turn"] = cty.ObjectVal(map[string]cty.Value{
		"order": words(t.order), "agent": topology.StringValue(c.speaker), "said": words(t.said), "text": topology.StringValue(strings.Join(t.said, "\n")),
		"prompt": topology.StringValue(t.prompt), "actions": words(t.actions), "model_calls": cty.NumberIntVal(int64(t.modelCalls)), "error": topology.StringValue(t.failure),
	})
	return scope, nil
}
