package scenario

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"topo/internal/agent"
	"topo/internal/eval"
	"topo/internal/perform/rig"
	"topo/internal/tools"
	"topo/topology"
)

// model is an agent.Model that replies from the script.
type model struct {
	*play
	speaker func() string
	// onRemark, if set, receives what the model says on its way to a call.
	onRemark func(string)
	// result is the agent line that ended the attempt, if one did.
	result *line
	calls  int
}

func (m *model) Complete(_ context.Context, request *agent.Request, _ func(string)) (*agent.Reply, error) {
	if m.derailed != nil {
		return nil, errDerailed
	}
	m.calls++
	l := m.take(cue{role: byAgent, name: m.speaker()})
	switch {
	case l == nil:
		return nil, m.speechless(request)
	case l.verb == verbAgent:
		m.result = l
		return nil, errors.New("the attempt has its result")
	case l.failure != "":
		return nil, errors.New(l.failure)
	}
	reply := agent.Message{Role: agent.Assistant, Text: l.text}
	if l.call == "" {
		return &agent.Reply{Message: reply}, nil
	}
	var offered []string
	for _, spec := range request.Tools {
		offered = append(offered, spec.Name)
	}
	if has := slices.Contains(offered, l.call); has && l.refused {
		return nil, m.derail(l.at, "This was not refused: the model is offered "+l.call, "")
	} else if !has && !l.refused {
		return nil, m.derail(l.at, "The model is not offered "+l.call+" now", "It is offered: "+trail(offered)+". If that is what the test shows, add refused = true.")
	}
	if m.lastCall++; m.onRemark != nil {
		m.onRemark(l.text)
	}
	reply.Calls = []agent.ToolCall{{ID: "call-" + strconv.Itoa(m.lastCall), Name: l.call, Arguments: l.with}}
	return &agent.Reply{Message: reply}, nil
}

func (m *model) speechless(request *agent.Request) error {
	kind := verbAgent
	if m.topology().Conversation != nil {
		kind = verbReply
	}
	example := fmt.Sprintf(`%s %q { text = "..." }`, kind, m.speaker())
	if len(request.Messages) > 0 {
		last := request.Messages[len(request.Messages)-1]
		if len(last.Results) > 0 {
			example += "\nThe model's last call gave: " + agent.Clip(last.Results[len(last.Results)-1].Text, maxShown)
		} else if last.Origin == agent.FromLoop {
			example += "\nThe model was last told: " + last.Text
		}
	}
	return m.unscripted("the model of "+m.speaker(), example)
}

// tool is an agent.Tool that a function answers.
type tool struct {
	name string
	call func(ctx context.Context, arguments json.RawMessage) (string, error)
}

func (t tool) Spec() agent.ToolSpec { return agent.ToolSpec{Name: t.name} }
func (t tool) Repeatable() bool     { return true }

func (t tool) Call(ctx context.Context, arguments json.RawMessage) (string, error) {
	return t.call(ctx, arguments)
}

func serversOf(a *topology.Agent) (names []string) {
	for _, server := range a.Tools.Servers {
		names = append(names, server.Name)
	}
	return names
}

// callable lists what an agent's model may ever call, but for the tools of MCP servers.
func callable(a *topology.Agent) []string {
	names := slices.Clone(a.Tools.Builtins)
	for _, declared := range a.Tools.Declared {
		names = append(names, declared.Name)
	}
	for _, action := range a.Speaker.Actions {
		names = append(names, action.Name)
	}
	if a.Outputs != nil {
		names = append(names, agent.SubmitName)
	}
	return names
}

// toolsOf returns stand-ins for an agent's tools, and the names of those that need a person's yes.
func (p *play) toolsOf(a *topology.Agent, scope eval.Scope) (all []agent.Tool, confirm []string) {
	add := func(name string, declared *topology.Tool) {
		all = append(all, tool{name, func(_ context.Context, arguments json.RawMessage) (string, error) {
			return p.callTool(name, declared, a, scope, arguments)
		}})
	}
	for _, name := range a.Tools.Builtins {
		if name != agent.AskName {
			add(name, nil)
		}
	}
	for _, declared := range a.Tools.Declared {
		add(declared.Name, declared)
	}
	confirm = slices.Clone(a.Tools.Confirm)
	for _, name := range p.servedTools(serversOf(a)) {
		add(name, nil)
		if server, _, _ := strings.Cut(name, "__"); slices.Contains(a.Tools.Confirm, server) {
			confirm = append(confirm, name)
		}
	}
	return all, confirm
}

// servedTools takes the script's word for which tools MCP servers have.
func (p *play) servedTools(servers []string) (names []string) {
	if len(servers) == 0 {
		return nil
	}
	for _, s := range p.scripts {
		for _, l := range s.lines {
			if served(l.call, servers) && !l.refused && !slices.Contains(names, l.call) {
				names = append(names, l.call)
			}
		}
	}
	return names
}

// callTool answers one call. declared is nil unless the tool is one of the topology's own.
func (p *play) callTool(name string, declared *topology.Tool, a *topology.Agent, scope eval.Scope, arguments json.RawMessage) (string, error) {
	if declared != nil && declared.Inputs != nil {
		if _, err := declared.Inputs.Decode(arguments); err != nil {
			return "", fmt.Errorf("the arguments are wrong, so %s did not run: %w", name, err)
		}
	}
	given, err := topology.DecodeJSON(arguments)
	if err != nil {
		return "", err
	}
	if p.calls[name] = append(p.calls[name], given); p.isReal(name) {
		return p.runTool(name, declared, a, scope, arguments)
	}
	switch l := p.take(cue{role: byTool, name: name}); {
	case l == nil:
		return "", p.unscripted("the tool "+name+", called with "+agent.Clip(string(arguments), maxShown), fmt.Sprintf("tool %q {}", name))
	case l.failure != "":
		return "", errors.New(l.failure)
	default:
		return cmp.Or(l.outputs, l.text), nil
	}
}

// runTool runs a tool within the bounds of the agent that calls it.
func (p *play) runTool(name string, declared *topology.Tool, a *topology.Agent, scope eval.Scope, arguments json.RawMessage) (string, error) {
	w, err := p.rig.Workspace(scope, a.Process, rig.Untrusted, rig.Site{Dir: p.workspace, Variables: []string{"TOPO_RUN=" + runID}})
	if err != nil {
		return "", err
	}
	real, _ := tools.Builtin(name, w)
	if declared != nil {
		box := p.rig.Toolbox(scope, w)
		defer box.Close()
		if real, err = box.Declared(declared); err != nil {
			return "", err
		}
	} else if real == nil {
		return "", fmt.Errorf("only a provider can run %s", name)
	}
	result, err := real.Call(p.ctx, arguments)
	if err != nil {
		err = errors.New(p.rig.Masker.String(err.Error()))
	}
	return p.rig.Masker.String(result), err
}
