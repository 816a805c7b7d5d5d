package harness_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"topo/internal/agent"
	"topo/internal/harness"
	"topo/internal/sandbox"
	"topo/internal/secret"
	"topo/internal/tools"
)

const (
	claudeStart = `read
		print {"type":"system","subtype":"init","session_id":"T1"}
	`
	codexStart = `read
		print {"type":"thread.started","thread_id":"T1"}
	`
	acpStart = `read
		print {"jsonrpc":"2.0","id":$ID,"result":{"protocolVersion":1,"agentCapabilities":{"loadSession":true}}}
		read
	`
)

func claudeSays(text string) string {
	return fmt.Sprintf(`print {"type":"assistant","message":{"content":[{"type":"text","text":%q}]}}`+"\n", text)
}

func claudeEnds(total int) string {
	return fmt.Sprintf(`print {"type":"result","subtype":"success","total_cost_usd":%d,"modelUsage":{"m":{"inputTokens":%[1]d}}}`+"\n", total)
}

func acpUpdate(fields string) string {
	return `print {"jsonrpc":"2.0","method":"session/update","params":{"sessionId":"T1","update":{` + fields + "}}}\n"
}

func acpSays(text string) string {
	return acpUpdate(`"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":"` + text + `"}`)
}

func acpReply(result string) string {
	return `print {"jsonrpc":"2.0","id":$ID,"result":` + result + "}\n"
}

type fixture struct {
	*testing.T
	config harness.Config
	task   agent.Task
	seen   string // by the fake CLI in the last run
}

func fake(t *testing.T, api string) *fixture {
	t.Parallel()
	return &fixture{
		T: t,
		config: harness.Config{
			API: api, Argv: []string{must(os.Executable())}, Workspace: tools.Workspace{Dir: t.TempDir()},
			Environ: []string{"HOME=" + t.TempDir()}, Scratch: t.TempDir(),
		},
		task: agent.Task{Attempt: 1, Prompt: "Build.", Log: &agent.MemoryLog{}, Masker: secret.NewMasker(nil, nil, "hunter2")},
	}
}

func (f *fixture) run(ctx context.Context, script string) (agent.Result, error) {
	f.config.Workspace.Env = []string{"FAKE_CLI=" + script + "\n", "GORACE=atexit_sleep_ms=0 halt_on_error=1"}
	write(f.T, f.config.Workspace.Dir+"/seen", "")
	result, err := must(harness.New(f.config)).Run(ctx, &f.task)
	f.seen = strings.ReplaceAll(string(must(os.ReadFile(f.config.Workspace.Dir+"/seen"))), script, "")
	return result, err
}

// expect compares the attempt's text and outputs, or else its error's type and text.
func (f *fixture) expect(script, want string) {
	f.Helper()
	result, err := f.run(f.Context(), script)
	got := result.Text + string(result.Outputs)
	if agent.Parks(err) {
		got = fmt.Sprintf("%T %[1]v", err)
	} else if err != nil {
		got = "failed: " + err.Error()
	}
	if got != want {
		f.Fatalf(" got %s\nwant %s", got, want)
	}
}

func TestOutputsQuestionAndFeedback(t *testing.T) {
	f := fake(t, harness.ClaudeCode)
	f.task.Outputs, f.task.Ask = verdict(), true
	const asked = "*agent.Suspended waiting for a person: Is *** right?"
	f.expect(claudeStart+`start Ask {"question":"Is hunter2 right?"}`+"\nread\n"+claudeEnds(1), asked)
	contains(t, "the input", f.seen, "Build.", "interrupt")
	f.task.Answer = &agent.Answer{Key: "stale", Text: "No."}
	f.expect("exit must not run", asked)

	f.task.Answer = &agent.Answer{Key: "ask-1", Text: "Yes, hunter2."}
	const done = `Used ***.{"verdict":"revise"}`
	f.expect(claudeStart+"call submit {}\n"+`call submit {"verdict":"revise"}`+"\nprint not JSON\n"+claudeSays("Used hunter2.")+claudeEnds(3), done)
	contains(t, "the input", f.seen, "--resume=T1", "Yes, ***.", "verdict must be approve or revise")
	f.expect("exit must not run", done)

	f.task.Attempt, f.task.Feedback = 2, "Again."
	f.expect(claudeStart+claudeSays("No result.")+claudeEnds(7), "failed: Claude Code ended without handing in valid outputs with the submit tool")
	contains(t, "the input", f.seen, "Again.", "You have not handed in")
	lacks(t, "the log", logged(f.task.Log), "hunter2")
	if usage := billed(f.task.Log); usage != (agent.Usage{Input: 7, USD: 7}) {
		t.Errorf("billed %+v", usage)
	}
}

func TestAnInterruptedTurnIsUnknown(t *testing.T) {
	for name, settle := range map[string]agent.Settlement{"Again.": agent.Rerun, "Half.": agent.AssumeDone} {
		t.Run(name, func(t *testing.T) {
			f := fake(t, harness.ClaudeCode)
			ctx, cancel := context.WithCancel(t.Context())
			f.task.OnText = func(string) { cancel() }
			if _, err := f.run(ctx, claudeStart+claudeSays("Half.")+"read\n"+claudeEnds(2)); !errors.Is(err, context.Canceled) || billed(f.task.Log).USD != 2 {
				t.Fatalf("got %v, billed %+v", err, billed(f.task.Log))
			}
			f.expect("exit must not run", "*agent.Unknown the outcome of the work of Claude Code is unknown")
			f.task.Settle = settle
			f.expect(claudeStart+claudeSays("Again.")+claudeEnds(2), name)
		})
	}
}

func TestEndings(t *testing.T) {
	for i, c := range []struct{ api, script, want string }{
		{harness.ClaudeCode, "exit bad hunter2", "failed: Claude Code: it ended without a result: exit status 1\nbad ***"},
		{harness.ClaudeCode, `print {"type":"result","subtype":"success","is_error":true,"result":"Not logged in · Please run /login"}`,
			"*agent.Unavailable Claude Code: Not logged in · Please run /login"},
		{harness.ClaudeCode, `print {"type":"result","subtype":"success","is_error":true,"result":"Prompt is too long"}`, "failed: Claude Code: Prompt is too long"},
		{harness.Codex, codexStart + `print {"type":"turn.failed","error":{"message":"Quota exceeded."}}`, "*agent.Unavailable Codex: Quota exceeded."},
		{harness.Codex, codexStart + `print {"type":"item.completed","item":{"type":"agent_message","text":"Half."}}`, "failed: Codex: it ended without a result"},
		{harness.ACP, acpStart + acpReply(`{"sessionId":"T1"}`) + "read\n" + acpReply(`{"stopReason":"max_tokens"}`) + "read",
			"failed: harness.test: it stopped before the end (max tokens)"},
		{harness.ACP, acpStart + `print {"jsonrpc":"2.0","id":$ID,"error":{"code":-32000,"message":"Who?"}}` + "\nread",
			"*agent.Unavailable harness.test: Who?; log in with the agent's own command"},
		{harness.ACP, "read\nexit broke", "failed: harness.test: it ended without a result: exit status 1\nbroke"},
	} {
		t.Run(fmt.Sprint(i), func(t *testing.T) { fake(t, c.api).expect(c.script, c.want) })
	}
}

func TestCodexTokensArePricedOnce(t *testing.T) {
	f := fake(t, harness.Codex)
	f.config.Price = func(u agent.Usage) agent.Usage {
		u.USD = float64(u.Input)
		return u
	}
	for n := range int64(2) {
		f.task.Attempt = n
		f.expect(codexStart+fmt.Sprintf(`print {"type":"turn.completed","usage":{"input_tokens":%d,"cached_input_tokens":%d}}`, 10+10*n, 4+4*n), "")
	}
	contains(t, "the arguments", f.seen, `sandbox_mode="read-only"`, "resume -- T1")
	if usage := billed(f.task.Log); usage != (agent.Usage{Input: 12, CacheRead: 8, USD: 12}) {
		t.Errorf("billed %+v", usage)
	}

	f.task.Attempt++
	f.expect(codexStart+`print {"type":"item.completed","item":{"id":"1","type":"web_search","query":"q"}}
print {"type":"turn.completed","usage":{"input_tokens":20,"cached_input_tokens":8}}`, "")
	if usage := billed(f.task.Log); usage.Searches != 1 || usage.Input != 12 {
		t.Errorf("with a search: billed %+v", usage)
	}
}

func TestACPPermitsOnlyWhatWasGranted(t *testing.T) {
	f := fake(t, harness.ACP)
	f.config.Builtins = []string{"Read"}
	ask := func(kind string) string {
		return fmt.Sprintf(`print {"jsonrpc":"2.0","id":%q,"method":"session/request_permission","params":{"toolCall":{"toolCallId":%[1]q,"kind":%[1]q,"title":"topo_x"},`+
			`"options":[{"optionId":"ever","kind":"allow_always"},{"optionId":"yes-%[1]s","kind":"allow_once"},{"optionId":"no-%[1]s","kind":"reject_once"}]}}`+"\nread\n", kind)
	}
	end := acpReply(`{"stopReason":"end_turn"}`) + "read"
	f.expect(acpStart+acpReply(`{"sessionId":"T1"}`)+"read\n"+ask("read")+ask("execute")+ask("edit")+acpSays("It is hun")+acpSays("ter2.")+end, "It is ***.")
	contains(t, "the replies", f.seen, "yes-read", "no-execute", "no-edit")
	f.task.Attempt++
	f.expect(acpStart+acpSays("Replayed.")+acpReply(`{}`)+"read\n"+acpSays("New.")+end, "New.")
	if !billed(f.task.Log).Unpriced {
		t.Error("an unknown cost was taken for zero")
	}
}

func TestTheCLIReachesItsProviderWithoutTheKey(t *testing.T) {
	f := fake(t, harness.ClaudeCode)
	provider := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, fmt.Sprint(r.URL.Path, " ", r.Header.Get("X-Api-Key") == "the-key"))
	}))
	defer provider.Close()
	f.config.Environ = append(f.config.Environ, "ANTHROPIC_API_KEY=the-key", "ANTHROPIC_BASE_URL="+provider.URL+"/base")
	f.expect(claudeStart+"relay\n"+claudeEnds(0), "")
	contains(t, "what the CLI saw", f.seen, "wrong token", "/base/v1/messages true")
	lacks(t, "what the CLI saw", f.seen, "the-key")
}

func TestRefusals(t *testing.T) {
	f := fake(t, harness.Codex)
	f.task.MayCall = func() bool { return false }
	if _, err := f.run(t.Context(), "exit must not run"); !errors.Is(err, agent.ErrBudget) {
		t.Errorf("without budget: %v", err)
	}
	f.task.Confirm = []string{"Bash"}
	f.expect("exit must not run", "failed: Codex cannot honour confirm; use a gate, or an API model")
	empty := tools.Workspace{Env: []string{"PATH=" + t.TempDir()}}
	for want, config := range map[string]harness.Config{
		"npm install -g @openai/codex": {API: harness.Codex, Workspace: empty},
		"needs a command":              {API: harness.ACP},
		"network = false":              {API: harness.ACP, Argv: []string{"x"}, Workspace: tools.Workspace{Sandbox: &sandbox.Policy{NoNetwork: true}}},
	} {
		contains(t, "the error", fmt.Sprint(harness.Find(config)), want)
	}
}
