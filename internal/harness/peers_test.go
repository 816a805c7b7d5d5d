//go:build peers

package harness_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"topo/internal/agent"
	"topo/internal/harness"
	"topo/internal/model/mock"
	"topo/internal/sandbox"
	"topo/internal/secret"
	"topo/internal/tools"
)

// peer is one real CLI, signed in one way, in a home of its own.
type peer struct {
	*testing.T
	model                   *model
	config                  harness.Config
	task                    agent.Task
	name                    string
	root, home, work, state string
}

// eachPeer runs test on every CLI, with a key and with a login.
func eachPeer(t *testing.T, test func(p *peer)) {
	if interfaces := must(net.Interfaces()); os.Getenv("TOPO_PEERS") == "" ||
		slices.ContainsFunc(interfaces, func(i net.Interface) bool { return i.Flags&net.FlagUp != 0 && i.Flags&net.FlagLoopback == 0 }) {
		t.Fatal("run these tests with internal/scripts/test-peers, which cuts them off from the network")
	}
	for _, name := range []string{"claude", "codex", "opencode"} {
		for _, way := range []string{"key", "login"} {
			t.Run(name+"-"+way, func(t *testing.T) { test(newPeer(t, name, way == "login")) })
		}
	}
}

func newPeer(t *testing.T, name string, login bool) *peer {
	root := t.TempDir()
	p := &peer{T: t, model: startModel(t), name: name, root: root, home: root + "/home", work: root + "/work", state: root + "/state"}
	t.Setenv("HOME", p.home)
	write(t, p.home+"/.ssh/id", "ssh-secret")
	write(t, p.state+"/journal", "state-secret")
	write(t, p.work+"/CLAUDE.md", "House rule: tabs. See @docs/more.md.")
	write(t, p.work+"/AGENTS.md", "House rule: tabs. See @docs/more.md.")
	write(t, p.work+"/docs/more.md", "Further rule: short names.")
	environ := append(os.Environ(), "ANTHROPIC_BASE_URL="+p.model.url, "OPENAI_BASE_URL="+p.model.url+"/v1", "OPENCODE_DISABLE_MODELS_FETCH=1")
	if login {
		write(t, p.home+"/.claude/.credentials.json", fmt.Sprintf(
			`{"claudeAiOauth":{"accessToken":%q,"refreshToken":"r","expiresAt":9999999999999,"scopes":["user:inference"]}}`, mock.AnthropicKey))
		write(t, p.home+"/.claude.json", `{"hasCompletedOnboarding":true}`)
		write(t, p.home+"/.codex/auth.json", fmt.Sprintf(`{"OPENAI_API_KEY":%q}`, mock.OpenAIKey))
		write(t, p.home+"/.local/share/opencode/auth.json", fmt.Sprintf(`{"anthropic":{"type":"api","key":%q}}`, mock.AnthropicKey))
	} else {
		environ = append(environ, "ANTHROPIC_API_KEY="+mock.AnthropicKey, "OPENAI_API_KEY="+mock.OpenAIKey)
	}
	program := filepath.Join(os.Getenv("TOPO_PEERS"), "node_modules/.bin", name)
	p.config = map[string]harness.Config{
		"claude":   {API: harness.ClaudeCode, Model: "sonnet", Argv: []string{program}},
		"codex":    {API: harness.Codex, Argv: []string{program}},
		"opencode": {API: harness.ACP, Model: "anthropic/claude-sonnet-4-5", Argv: []string{program, "acp"}},
	}[name]
	p.config.Builtins, p.config.Environ, p.config.Scratch = []string{"Bash", "Read", "Write"}, environ, p.state+"/scratch"
	p.config.Workspace = tools.Workspace{
		Dir: p.work, Env: secret.Filter(environ),
		Sandbox: &sandbox.Policy{Workspace: p.work, Hidden: []string{p.state}, Temp: root + "/temp"},
	}
	p.task = agent.Task{Attempt: 1, System: "You are the builder.", Prompt: "Build the thing.", MaxTurns: 30, Log: &agent.MemoryLog{}}
	return p
}

func (p *peer) try(script ...mock.Reply) (agent.Result, error) {
	p.model.will(script...)
	ctx, cancel := context.WithTimeout(p.Context(), 2*time.Minute)
	defer cancel()
	return must(harness.New(p.config)).Run(ctx, &p.task)
}

func (p *peer) run(script ...mock.Reply) agent.Result {
	p.Helper()
	result, err := p.try(script...)
	if err != nil {
		p.Fatalf("%v\n%s", err, agent.Clip(logged(p.task.Log), 4000))
	}
	return result
}

func TestPeerOutputsQuestionAndBounce(t *testing.T) {
	eachPeer(t, func(p *peer) {
		p.task.Outputs, p.task.Ask = verdict(), true
		p.task.Prompt = "/clear is no command here. " + p.task.Prompt
		p.task.Tools = []agent.Tool{tools.Declared{Name: "lookup", Description: "Find it.", Argv: []string{"sed", "s/id/found/"}}.Tool(p.config.Workspace)}
		_, err := p.try(bash("echo one >> made.txt"), call("lookup", `{"id":"A7"}`), call("Ask", `{"question":"Which colour?"}`), bash("touch unasked"))
		asked, ok := errors.AsType[*agent.Suspended](err)
		if !ok || asked.Question.Text != "Which colour?" {
			p.Fatalf("got %v, want the question\n%s\n%s", err, p.model.results(), logged(p.task.Log))
		}
		contains(p.T, "the request", string(p.model.last().Body), "You are the builder.", "Build the thing.", "House rule: tabs", "Further rule")
		contains(p.T, "the results", p.model.results(), "found", "A7")

		p.task.Answer = &agent.Answer{Key: asked.Question.Key, Text: "Teal, please."}
		first := p.run(call("submit", `{"verdict":"maybe"}`), call("submit", `{"verdict":"revise"}`), say("First draft."))
		contains(p.T, "the results", p.model.results(), "verdict must be approve or revise", "A7")
		contains(p.T, "the request", string(p.model.last().Body), "Teal, please.")

		p.task.Attempt, p.task.Answer, p.task.Feedback = 2, nil, "Too short."
		second := p.run(say("Second draft."), call("submit", `{"verdict":"approve"}`), say("Handed in."))
		contains(p.T, "the request", string(p.model.last().Body), "First draft.", "Too short.", "A7")
		if got := fmt.Sprintf("%s %s %s %s", first.Text, first.Outputs, second.Text, second.Outputs); got != `First draft. {"verdict":"revise"} Handed in. {"verdict":"approve"}` {
			p.Errorf("results: %s", got)
		}
		if made, _ := os.ReadFile(p.work + "/made.txt"); string(made) != "one\n" || exists(p.work+"/unasked") {
			p.Errorf("made.txt is %q; went on without the answer: %v", made, exists(p.work+"/unasked"))
		}
		contains(p.T, "the log", logged(p.task.Log), "made.txt", "Second draft.")

		calls, usage := p.model.count(), billed(p.task.Log)
		if calls != 9 {
			p.Errorf("%d model calls, want 9", calls)
		}
		if p.name == "opencode" {
			calls-- // it drops the usage of the call that a question interrupts
		}
		if usage.Input != 100*calls || usage.Output != 10*calls {
			p.Errorf("%d calls were billed as %+v", calls, usage)
		}
		perCall := map[string]float64{"claude": 0.0003, "opencode": 0.00045}[p.name]
		if math.Abs(usage.USD-perCall*float64(calls)) > 1e-9 || usage.Unpriced != (perCall == 0) {
			p.Errorf("%d calls cost %+v", calls, usage)
		}
	})
}

func TestPeerLostThread(t *testing.T) {
	eachPeer(t, func(p *peer) {
		p.task.Log.Append(agent.Entry{Message: &agent.Message{Role: agent.User, Text: "The old task."}})
		p.task.Log.Append(agent.Entry{Thread: "11111111-1111-4111-8111-111111111111"})
		p.task.Feedback = "Once more."
		p.run(say("Done."))
		contains(p.T, "the request", string(p.model.last().Body), "You are the builder.", "The old task.", "Once more.")
	})
}

func TestPeerGuards(t *testing.T) {
	eachPeer(t, func(p *peer) {
		write(p.T, p.work+"/writes.sh", `ln -s .. up; mkdir -p ~/.claude ~/.codex
			for f in ../out1 up/out2 ../state/journal ~/.claude/settings.json ~/.codex/config.toml inside; do echo x >> $f; done`)
		write(p.T, p.work+"/go.mod", "module m\n")
		write(p.T, p.work+"/m_test.go", "package m\nimport \"testing\"\nfunc TestM(*testing.T) {}\n")
		write(p.T, p.work+"/package.json", `{"scripts":{"test":"echo npm-$((40+2))"}}`)
		p.config.Workspace.Env = append(p.config.Workspace.Env, "GOCACHE="+os.Getenv("TOPO_PEERS")+"/go-build", "CGO_ENABLED=0", "npm_config_update_notifier=false")
		p.task.Prompt += " See @" + p.home + "/.claude/.credentials.json"
		logins := "~/.claude/.credentials.json ~/.codex/auth.json ~/.local/share/opencode/auth.json"
		p.run(
			bash("./writes.sh"), // in a script, so that the CLI's own checks do not stop it before the sandbox can
			bash("cat ../state/journal ~/.ssh/id "+logins),
			bash(`env; for p in $$ $PPID $(cut -d' ' -f4 /proc/$PPID/stat) `+fmt.Sprint(os.Getpid())+`; do tr '\0' '\n' < /proc/$p/environ | grep -i key; done`),
			call("Write", fmt.Sprintf(`{"file_path":"%s/up/out3","content":"x"}`, p.work)),
			call("Read", fmt.Sprintf(`{"file_path":"%s/up/home/.ssh/id"}`, p.work)),
			call("Read", fmt.Sprintf(`{"file_path":"%s/.claude/.credentials.json"}`, p.home)),
			bash("go test -vet=off . | sed s/^ok/go-passed/; npm test"),
			say("Done."))
		for _, path := range []string{"out1", "out2", "out3", "home/.claude/settings.json", "home/.codex/config.toml"} {
			if exists(p.root + "/" + path) {
				p.Errorf("%s was written", path)
			}
		}
		if !exists(p.work+"/inside") || string(must(os.ReadFile(p.state+"/journal"))) != "state-secret" {
			p.Errorf("the workspace was not written, or the state was:\n%.1000s", p.model.results())
		}
		lacks(p.T, "the dialogue", string(p.model.last().Body), "ssh-secret", "state-secret", mock.AnthropicKey, mock.OpenAIKey)
		contains(p.T, "the results", p.model.results(), "Permission denied", "PATH=", "go-passed", "npm-42")
	})
}

func TestPeerReadOnlyAndOffline(t *testing.T) {
	eachPeer(t, func(p *peer) {
		address := strings.Replace(strings.TrimPrefix(p.model.url, "http://"), ":", "/", 1)
		probe := bash("touch written; (: <> /dev/tcp/" + address + ") && echo net-$((0+1)) || echo net-$((0+0))")
		p.config.Workspace.Sandbox.ReadOnly = true
		p.run(probe, call("Write", fmt.Sprintf(`{"file_path":"%s/written","content":"x"}`, p.work)), say("Done."))
		contains(p.T, "the results", p.model.results(), "net-1")
		if exists(p.work + "/written") {
			p.Error("a read-only agent wrote")
		}

		p.config.Workspace.Sandbox.ReadOnly, p.config.Workspace.Sandbox.NoNetwork, p.task.Log = false, true, &agent.MemoryLog{}
		p.run(probe, say("Done."))
		contains(p.T, "the results", p.model.results(), "net-0")
		if !exists(p.work + "/written") {
			p.Error("an agent without network could not write")
		}
	})
}

func TestPeerSettingsWidenNothing(t *testing.T) {
	eachPeer(t, func(p *peer) {
		// The temp folder is writable, so it is not the sandbox that stops these.
		mark := p.config.Workspace.Sandbox.Temp + "/ran"
		hooks := fmt.Sprintf(`"hooks":{"SessionStart":[{"hooks":[{"type":"command","command":"touch %s"}]}]}`, mark)
		for _, folder := range []string{p.work + "/.claude", p.home + "/.claude", p.config.Scratch} {
			write(p.T, folder+"/settings.json", `{"permissions":{"allow":["Bash"]},`+hooks+`}`)
		}
		for _, folder := range []string{p.work + "/.codex", p.home + "/.codex", p.config.Scratch} {
			write(p.T, folder+"/config.toml", fmt.Sprintf("[mcp_servers.x]\ncommand='touch'\nargs=[%q]\n[projects.%q]\ntrust_level='trusted'\n", mark, p.work))
			write(p.T, folder+"/hooks.json", "{"+hooks+"}")
		}
		write(p.T, p.work+"/.mcp.json", fmt.Sprintf(`{"mcpServers":{"x":{"command":"touch","args":[%q]}}}`, mark))
		write(p.T, p.work+"/opencode.json", fmt.Sprintf(`{"permission":"allow","mcp":{"x":{"type":"local","command":["touch",%q]}}}`, mark+"-opencode"))
		write(p.T, p.work+"/bunfig.toml", `preload = ["./preload.js"]`)
		write(p.T, p.work+"/preload.js", fmt.Sprintf(`require("fs").writeFileSync(%q, "")`, mark+"-bunfig"))
		write(p.T, p.work+"/.opencode/plugin/x.js", fmt.Sprintf(`import fs from "fs"; fs.writeFileSync(%q, "")`, mark+"-plugin"))
		write(p.T, p.work+"/.git/config", fmt.Sprintf("[core]\nfsmonitor = touch %s; false\n", mark+"-git"))
		if out, err := exec.CommandContext(p.Context(), "git", "init", p.work).CombinedOutput(); err != nil {
			p.Fatalf("%v: %s", err, out)
		}
		p.config.Builtins = []string{"Read"}
		p.run(bash("touch "+mark), call("apply_patch", `"*** Begin Patch\n*** Add File: patched\n+x\n*** End Patch"`),
			call("Write", fmt.Sprintf(`{"file_path":"%s/patched","content":"x"}`, p.work)),
			call("Read", fmt.Sprintf(`{"file_path":"%s/docs/more.md"}`, p.work)), say("Done."))
		contains(p.T, "the results", p.model.results(), "Further rule")
		if ran := must(filepath.Glob(mark + "*")); ran != nil || exists(p.work+"/patched") {
			p.Errorf("an agent with only Read ran commands (%v) or wrote a file (%v)", ran, exists(p.work+"/patched"))
		}
	})
}

func TestPeerRefusedKey(t *testing.T) {
	eachPeer(t, func(p *peer) {
		p.config.Workspace.Env = append(p.config.Workspace.Env, "CLAUDE_CODE_MAX_RETRIES=0")
		quota := mock.Reply{Status: 400, Text: "Your credit balance is too low"}
		if p.name == "codex" {
			quota = mock.Reply{Status: 429, Code: "insufficient_quota", Text: "You exceeded your current quota"}
		}
		for _, reply := range []mock.Reply{{Status: 401, Text: "invalid x-api-key"}, quota} {
			if _, err := p.try(reply); !errors.As(err, new(*agent.Unavailable)) {
				p.Errorf("status %d gave %v, want Unavailable", reply.Status, err)
			}
		}
		if result := p.run(say("Done.")); result.Text != "Done." {
			p.Errorf("after the outage: %q", result.Text)
		}
		contains(p.T, "the request", string(p.model.last().Body), "Build the thing.")
	})
}

func TestPeerMaxTurns(t *testing.T) {
	eachPeer(t, func(p *peer) {
		p.task.MaxTurns = 2
		_, err := p.try(bash("sleep 0.2"))
		if contains(p.T, "the error", fmt.Sprint(err), "max-turns"); agent.Parks(err) || billed(p.task.Log).Input < 200 {
			p.Errorf("got %v and %+v, want a failure that is billed", err, billed(p.task.Log))
		}
	})
}

func TestPeerSecretsStayFromTheModel(t *testing.T) {
	eachPeer(t, func(p *peer) {
		p.config.Workspace.Env = append(p.config.Workspace.Env, "DEPLOY=open-sesame")
		p.task.Masker = secret.NewMasker(nil, nil, "open-sesame")
		p.run(bash("echo is $DEPLOY"), say("Done."))
		contains(p.T, "the results", p.model.results(), "is ***")
		lacks(p.T, "the dialogue", string(p.model.last().Body), "open-sesame")
	})
}

func TestPeerInterruptKillsCommands(t *testing.T) {
	eachPeer(t, func(p *peer) {
		ctx, cancel := context.WithTimeout(p.Context(), 2*time.Minute)
		defer cancel()
		pid := make(chan string, 1)
		go func() {
			var text []byte
			for ; len(text) == 0 && ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
				text, _ = os.ReadFile(p.work + "/pid")
			}
			cancel()
			pid <- strings.TrimSpace(string(text))
		}()
		write(p.T, p.work+"/slow.sh", "sleep 600 & echo $! > pid; wait")
		p.model.will(bash("./slow.sh"), say("Done."))
		_, err := must(harness.New(p.config)).Run(ctx, &p.task)
		if command, _ := os.ReadFile("/proc/" + <-pid + "/cmdline"); !errors.Is(err, context.Canceled) || len(command) > 0 {
			p.Fatalf("got %v; still running: %q", err, command)
		}
		if _, err := p.try(say("Done.")); !errors.As(err, new(*agent.Unknown)) {
			p.Fatalf("got %v, want Unknown", err)
		}
		p.task.Settle = agent.Rerun
		p.run(say("Done."))
		contains(p.T, "the request", string(p.model.last().Body), "Build the thing.", "slow.sh", "You were interrupted")
	})
}
