package local

import (
	"context"

	"topo/flow"
	"topo/internal/backend"
	"topo/internal/engine"
	"topo/internal/journal"
	"topo/internal/launch"
)

// session is a run whose lock this process holds.
type session struct {
	*engine.Run
	backend *Backend
	stored  journal.Run
	launch  backend.Launch
	config  engine.Config
	begin   func(ctx context.Context, config engine.Config) (flow.RunEnded, error)
}

// Start implements backend.Backend.
func (b *Backend) Start(ctx context.Context, request backend.StartRequest) (backend.Session, error) {
	loaded := b.host.Load(request.Topology) // first, while the journal opens
	by, err := b.Decider()
	if err != nil {
		return nil, err
	}
	stored, err := b.journal.NewRun(journal.Pipeline, request.ID, b.host.Dir)
	if err != nil {
		return nil, Translate(err)
	}
	stored.DryRun = request.DryRun
	run := engine.New(b.journal, stored)
	ready, start, err := b.host.StartLoaded(ctx, loaded, request, flow.RunCreated{Run: stored.ID, UID: stored.UID, By: by}, b.journal.Store(stored))
	if err != nil {
		run.Close() // which removes the texts that were stored so far
		return nil, err
	}
	s := b.newSession(run, stored, ready, by, request.Approve)
	s.begin = func(ctx context.Context, config engine.Config) (flow.RunEnded, error) {
		return s.Start(ctx, config, start)
	}
	return s, nil
}

// Resume implements backend.Backend.
func (b *Backend) Resume(ctx context.Context, request backend.ResumeRequest) (backend.Session, error) {
	by, err := b.Decider()
	if err != nil {
		return nil, err
	}
	stored, err := b.stored(request.Run)
	if err != nil {
		return nil, err
	}
	run, err := engine.Open(b.journal, stored)
	if err != nil {
		return nil, Translate(err)
	}
	ready, resume, err := b.host.Resume(ctx, request, run.State(), b.journal.Store(stored))
	if err != nil {
		run.Close()
		return nil, err
	}
	resume.By = by
	s := b.newSession(run, stored, ready, by, request.Approve)
	s.begin = func(ctx context.Context, config engine.Config) (flow.RunEnded, error) {
		return s.Resume(ctx, config, resume)
	}
	return s, nil
}

func (b *Backend) newSession(run *engine.Run, stored journal.Run, ready *launch.Ready, by string, approve []backend.Approval) *session {
	s := &session{
		Run: run, backend: b, stored: stored, config: engine.Config{Plan: ready.Plan, Performer: ready.Performer},
		launch: backend.Launch{
			Run: stored.ID, DryRun: stored.DryRun, Decider: by, ConcurrentAsks: ready.Plan.ConcurrentAsks(),
			Diagnostics: ready.Diagnostics, Warnings: ready.Warnings,
		},
	}
	for _, approval := range approve {
		s.config.Approve = append(s.config.Approve, engine.Approval{Gate: approval.Gate, Choice: approval.Choice, By: by})
	}
	return s
}

func (s *session) Launch() backend.Launch { return s.launch }
func (s *session) Interrupt()             { s.Run.Interrupt(s.launch.Decider) }

func (s *session) Drive(ctx context.Context, observer backend.Observer) error {
	s.config.Observer = observer
	_, err := s.begin(ctx, s.config)
	return Translate(err)
}

func (s *session) Decide(ctx context.Context, decision backend.Decision) (backend.Receipt, error) {
	decisions, err := s.backend.sign(s.stored, decision)
	if err != nil {
		return backend.Receipt{}, err
	}
	receipts, err := s.Submit(ctx, decisions...)
	if err != nil {
		return backend.Receipt{}, Translate(err)
	}
	return backend.Receipt(receipts[0]), nil
}
