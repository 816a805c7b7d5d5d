package engine_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"topo/flow"
	"topo/gates"
	"topo/internal/engine"
	"topo/internal/journal"
	"topo/topology"
)

// must panics, which fails the test and lets a call's results pass straight through.
func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// receive fails a test that would otherwise hang.
func receive[T any](from <-chan T) T {
	select {
	case value := <-from:
		return value
	case <-time.After(time.Minute):
		panic("waited a minute in vain")
	}
}

const sourcePath = "/workspace/test.hcl"

func compile(source string) *flow.Plan {
	t, _, problems := topology.Load(sourcePath, topology.Options{Given: map[string][]byte{sourcePath: []byte(source)}, OnlyGiven: true})
	if problems.HasErrors() {
		panic(problems)
	}
	plan, problems := flow.Compile(t)
	if problems.HasErrors() {
		panic(problems)
	}
	return plan
}

type attempt func(context.Context, flow.Job, engine.Hooks) flow.Outcome

// stage is one run with a made-up performer and observer.
type stage struct {
	journal *journal.Journal
	run     journal.Run
	source  string
	plan    *flow.Plan
	// attempts replace the default, which succeeds at once, by agent.
	attempts map[string]attempt
	approve  []engine.Approval
	onFacts  func([]flow.Record)

	waits  chan flow.Ask
	closed chan flow.ID

	mu                      sync.Mutex
	digest                  string
	ran, notified, warnings []string
}

func newStage(tb testing.TB, body string) *stage {
	tb.Helper()
	j := must(journal.Open(tb.TempDir()))
	tb.Cleanup(func() { check(j.Close()) })
	return stageIn(j, "", "topology \"test\" {\n  patterns = [human-gate]\n  notify = \"true\"\n"+body+"\n}\n")
}

func stageIn(j *journal.Journal, id, source string) *stage {
	return &stage{
		journal: j, run: must(j.NewRun(journal.Pipeline, id, "/workspace")), source: source, plan: compile(source),
		attempts: map[string]attempt{}, waits: make(chan flow.Ask, 100), closed: make(chan flow.ID, 100), digest: "the first digest",
	}
}

func (s *stage) note(list *[]string, item string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	*list = append(*list, item)
}

func (s *stage) Perform(ctx context.Context, job *flow.Job, hooks engine.Hooks) *flow.Outcome {
	return new(s.perform(ctx, *job, hooks))
}

func (s *stage) perform(ctx context.Context, job flow.Job, hooks engine.Hooks) (outcome flow.Outcome) {
	switch job.Kind {
	case flow.DoAttempt:
		s.note(&s.ran, job.Node)
		if do := s.attempts[job.Place.Agent]; do != nil {
			return do(ctx, job, hooks)
		}
		outcome.Result.Text.Inline = job.Node + " is done"
	case flow.DoCapture, flow.DoConfirm:
		s.mu.Lock()
		defer s.mu.Unlock()
		outcome.Snapshots = slices.Repeat([]flow.Snapshot{{Question: "Go?", Digest: s.digest}}, len(job.Gates))
	case flow.DoCheck:
		outcome.Check = flow.CheckResult{Name: job.Check, Passed: true}
	case flow.DoItems:
		for i := range 3 {
			key := fmt.Sprint(i)
			outcome.Items = append(outcome.Items, flow.Item{Key: key, Indexed: true, Value: flow.Text{Inline: key}, Digest: key})
		}
	default:
		outcome.Holds = slices.Repeat([]bool{true}, max(len(job.Edges), 1))
	}
	return outcome
}

func (s *stage) Mask(text string) string { return strings.ReplaceAll(text, "hunter2", "***") }

func (s *stage) Notify(_ context.Context, notice engine.Notice) error {
	s.note(&s.notified, notice.Name)
	return nil
}

func (s *stage) Facts(records []flow.Record) {
	if s.onFacts != nil {
		s.onFacts(records)
	}
}

func (s *stage) Waits(ask flow.Ask)       { s.waits <- ask }
func (s *stage) Closed(ask flow.ID)       { s.closed <- ask }
func (s *stage) Text(flow.ID, string)     {}
func (s *stage) Activity(flow.ID, string) {}
func (s *stage) Warn(problem error)       { s.note(&s.warnings, problem.Error()) }

func (s *stage) config() engine.Config {
	return engine.Config{Plan: s.plan, Performer: s, Observer: s, Approve: s.approve}
}

func (s *stage) first() flow.Start {
	source := flow.Source{Path: sourcePath, Text: must(s.journal.Store(s.run).Put(s.source))}
	return flow.Start{By: "starter", Setup: flow.Setup{Topology: "test", File: sourcePath, Workspace: "/workspace", Sources: []flow.Source{source}}}
}

// start drives the run in the background, with someone there to ask.
func (s *stage) start() (*engine.Run, <-chan flow.RunEnded) {
	r, ended := engine.New(s.journal, s.run), make(chan flow.RunEnded, 1)
	go func() { ended <- must(r.Start(context.Background(), s.config(), s.first())) }()
	return r, ended
}

func (s *stage) startUnattended() flow.RunEnded {
	r, ended := s.start()
	r.Unattended()
	return receive(ended)
}

func (s *stage) resume(resume flow.Resume) (flow.RunEnded, error) {
	r := must(engine.Open(s.journal, s.run))
	r.Unattended()
	return r.Resume(context.Background(), s.config(), resume)
}

// deliver decides as another process would, through a journal of its own.
func (s *stage) deliver(decisions ...engine.Decision) []engine.Receipt {
	j := must(journal.Open(s.journal.Dir()))
	defer func() { check(j.Close()) }()
	return must(engine.Deliver(context.Background(), j, s.run, func(*flow.State) (engine.Config, error) { return s.config(), nil }, decisions...))
}

func (s *stage) pending() (asks []flow.Ask) {
	for _, p := range must(s.journal.Pending(s.run)) {
		asks = append(asks, must(p.Ask()))
	}
	return asks
}

func vote(ask flow.ID, by string, approve bool) engine.Decision {
	return engine.Decision{Ask: ask, Vote: &gates.Vote{By: by, Via: gates.ViaCommand, Approve: approve}}
}

// factsOf returns the facts of one type.
func factsOf[F flow.Fact](records []flow.Record) (facts []F) {
	for _, record := range records {
		if fact, ok := record.Fact.(F); ok {
			facts = append(facts, fact)
		}
	}
	return facts
}

func (s *stage) records() []flow.Record { return must(s.journal.Records(s.run, 0)) }

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

func (s *stage) wantRan(t *testing.T, want string) {
	t.Helper()
	equal(t, "attempts", strings.Join(s.ran, " "), want)
}

// gated is a builder and a deployer with a gate between them.
func gated(more string) string {
	return `
  agent "build" { command = "true" }
  agent "deploy" { command = "true" }
  flow { path = [build, deploy] }
  gate "go" {
    after  = build
    before = deploy
    run    = "Go?"
    files  = ["app"]
    ` + more + `
  }
`
}
