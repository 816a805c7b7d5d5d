package perform

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"topo/flow"
	"topo/internal/engine"
	"topo/internal/model/mock"
	"topo/internal/perform/rig"
	"topo/internal/store"
	"topo/topology"
)

type scene struct {
	*Performer
	t   testing.TB
	dir string
}

func newScene(t testing.TB, body string, environ ...string) scene {
	t.Helper()
	source := "topology \"t\" {\npatterns = [human-gate]\n" + body + "\n}"
	loaded, _, diagnostics := topology.Load("/t.hcl", topology.Options{Given: map[string][]byte{
		"/t.hcl": []byte(source), "/inner.hcl": []byte("topology \"inner\" {\nagent \"b\" { command = \"true\" }\n}"),
	}})
	if diagnostics.HasErrors() {
		t.Fatal(diagnostics)
	}
	plan, _ := flow.Compile(loaded)
	r, err := rig.New(rig.Config{Topology: loaded, Environ: append(environ, "PATH="+os.Getenv("PATH"))})
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	run := flow.RunCreated{Run: "r", UID: dir, Setup: flow.Setup{Workspace: dir}}
	return scene{t: t, dir: dir, Performer: New(Config{Plan: plan, Run: run, Texts: store.New(t.TempDir(), store.DefaultInline), Rig: r})}
}

func (b scene) do(kind flow.EffectKind, job flow.Job, want flow.Landing) flow.Outcome {
	b.t.Helper()
	job.Kind, job.Node, job.Place.Agent = kind, "a", "a"
	out := *b.Perform(b.t.Context(), &job, engine.Hooks{})
	if out.Landing != want {
		b.t.Fatalf("%s landed %q, want %q: %s", kind, out.Landing, want, out.Error.Inline)
	}
	return out
}

func (b scene) write(name, text string) {
	b.t.Helper()
	if err := os.WriteFile(filepath.Join(b.dir, name), []byte(text), 0o600); err != nil {
		b.t.Fatal(err)
	}
}

func TestMergeCanBeRepeatedAndKeepsConflictingWork(t *testing.T) {
	t.Parallel()
	b := newScene(t, `agent "a" { command = "echo $TOPO_ATTEMPT > file" }`)
	if out, err := exec.CommandContext(t.Context(), "git", "init", "-q", b.dir).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	first := flow.Job{Context: flow.Context{Number: 1, Trees: []string{"a#1"}}}
	second := flow.Job{Context: flow.Context{Number: 2, Trees: []string{"a#2"}}}
	b.do(flow.DoAttempt, first, flow.Succeeded)
	b.do(flow.DoAttempt, second, flow.Succeeded)
	b.do(flow.DoMerge, first, flow.Succeeded)
	b.Performer = New(b.Config) // as after a crash before the outcome was stored
	b.do(flow.DoMerge, first, flow.Succeeded)

	_, kept, _ := strings.Cut(b.do(flow.DoMerge, second, flow.Faulted).Error.Inline, "kept in ")
	for dir, want := range map[string]string{b.dir: "1\n", kept: "2\n"} {
		if got, err := os.ReadFile(filepath.Join(dir, "file")); string(got) != want {
			t.Errorf("%s has %q (%v), want %q", dir, got, err, want)
		}
	}
}

const gated = `
agent "a" {
  command = "true"
  outputs = { n = number }
}
gate "g" {
  after    = a
  run      = "Go?"
  files    = ["*.txt"]
  show     = attempt
  editable = true
}`

func TestCaptureNamesAndShowsWhatChanged(t *testing.T) {
	t.Parallel()
	b := newScene(t, gated, "MY_TOKEN=tok-0123456789")
	g := flow.GateJob{Name: "g", Local: "g", Work: flow.Work{Name: "a", Status: flow.Done}}
	capture := func(want ...string) flow.Snapshot {
		t.Helper()
		now := b.do(flow.DoCapture, flow.Job{Gates: []flow.GateJob{g}}, flow.Succeeded).Snapshots[0]
		if !slices.Equal(now.Changes, want) || g.Last != nil && (now.Digest == g.Last.Digest) != (len(want) == 0) {
			t.Fatalf("changes = %q, want %q", now.Changes, want)
		}
		g.Last = &now
		return now
	}
	b.write("app.txt", "one\n")
	capture()
	capture()
	g.Work.Result.Text.Inline, g.Number = "new", 2
	capture("changed the result of a", "changed the value of show")
	b.write("app.txt", "two tok-0123456789\n")
	now := capture("changed app.txt")
	diff, err := b.Diff(t.Context(), flow.Ask{Name: "g", Review: &flow.Review{Snapshot: now}})
	if !strings.Contains(diff, "-one\n+two ***") {
		t.Errorf("diff = %q, %v", diff, err)
	}
}

func TestEditsAndAssumedOutputsAreTypeChecked(t *testing.T) {
	t.Parallel()
	b := newScene(t, gated)
	ask := flow.Ask{Name: "g", Review: &flow.Review{Editable: true}}
	if result, err := b.Edited(ask, "\ufeff{\"n\": 3}\r\n"); result.Outputs.Inline != `{"n":3}` || result.Text != result.Outputs {
		t.Errorf("edited = %+v, %v", result, err)
	}
	if _, err := b.Edited(ask, `{"n": "3"}`); err == nil {
		t.Error("an ill-typed edit was taken")
	}
	for _, outputs := range []string{"", "{}"} {
		if _, err := b.Assumed("a", outputs); err == nil {
			t.Errorf("--outputs %q was taken", outputs)
		}
	}
}

func TestDeclarationOfFullName(t *testing.T) {
	t.Parallel()
	b := newScene(t, `use "a" { source = "./inner.hcl" }`)
	for full, want := range map[string]string{"a": "t a", "a[x.y]": "t a", "a.b": "inner b", `a["].x"].b[0]`: "inner b", "a[`].b": "inner b"} {
		if file, name := b.declaration(full); file == nil || file.Name+" "+name != want {
			t.Errorf("%s is not %s", full, want)
		}
	}
}

func TestCancelledCommandIsCut(t *testing.T) {
	t.Parallel()
	b := newScene(t, `agent "a" { command = "echo begun; sleep 600" }`)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	job := flow.Job{Effect: flow.Effect{Kind: flow.DoAttempt}, Place: flow.Place{Agent: "a"}}
	if out := b.Perform(ctx, &job, engine.Hooks{OnText: func(string) { cancel() }}); out.Landing != flow.Cut || out.Result.Text.Inline != "begun" {
		t.Errorf("outcome = %+v", out)
	}
}

func TestProbesHaveTheAgentsRights(t *testing.T) {
	t.Parallel()
	const claims = `{"claims":[{"claim":"It is there.","holds":true,"command":"grep present file.txt","expected":"present here"}]}`
	job := flow.Job{Effect: flow.Effect{Check: "evidence"}, Gates: []flow.GateJob{{
		Local: "g", Work: flow.Work{Name: "a", Status: flow.Done, Result: flow.Result{Outputs: flow.Text{Inline: claims}}},
	}}}
	with := func(rights string) scene {
		b := newScene(t, "agent \"a\" {\nsandbox = false\noutputs = { claims = any }\n"+rights+
			"\n}\ngate \"g\" {\nafter = a\nrun = \"Go?\"\nchecks = [evidence]\n}")
		b.write("file.txt", "present here\n")
		return b
	}
	if check := with("tools = [Read]").do(flow.DoCheck, job, flow.Succeeded).Check; check.Passed || !strings.Contains(check.Output.Inline, "no Bash") {
		t.Errorf("without Bash: %+v", check)
	}
	b := with("tools = [Bash]\nconfirm = [Bash]")
	key := b.do(flow.DoCheck, job, flow.Suspended).Question.Key
	for _, yes := range []bool{false, true} {
		job.Answer = &flow.Answer{Key: key, Yes: yes}
		if check := b.do(flow.DoCheck, job, flow.Succeeded).Check; check.Passed != yes {
			t.Errorf("after %v: %+v", yes, check)
		}
	}
}

func TestServerToolsAreOfferedAndConfirmed(t *testing.T) {
	t.Parallel()
	server := sdk.NewServer(&sdk.Implementation{Name: "shop"}, nil)
	sdk.AddTool(server, &sdk.Tool{Name: "whoami"}, func(_ context.Context, call *sdk.CallToolRequest, _ struct{}) (*sdk.CallToolResult, any, error) {
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: "key " + call.Extra.Header.Get("X-Key")}}}, nil, nil
	})
	shop := httptest.NewServer(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, nil))
	defer shop.Close()
	respond, err := mock.ParseScript("when last key ***\ntext served\notherwise\ncall shop__whoami")
	if err != nil {
		t.Fatal(err)
	}
	model := mock.Start(respond)
	defer model.Close()
	with := func(confirm string) scene {
		return newScene(t, "mcp \"shop\" {\nurl = \""+shop.URL+"\"\nheaders = { X-Key = secret.SHOP }\n}\n"+
			"agent \"a\" {\nsandbox = false\ntools = [shop]\n"+confirm+"\n}", append(model.Env(), "SHOP=sesame")...)
	}
	if out := with("").do(flow.DoAttempt, flow.Job{}, flow.Succeeded); out.Result.Text.Inline != "served" {
		t.Errorf("outcome = %+v", out)
	}
	with("confirm = [shop]").do(flow.DoAttempt, flow.Job{}, flow.Suspended)
	with("confirm = [shop__whoami]").do(flow.DoAttempt, flow.Job{}, flow.Suspended)
	with("confirm = [shop__misspelt]").do(flow.DoAttempt, flow.Job{}, flow.Broke)
}
