// Package local is the backend that keeps runs in this computer's journal and
// drives them in the calling process.
package local

import (
	"context"
	"errors"
	"io"
	"os"
	"os/user"
	"strconv"

	"topo/flow"
	"topo/internal/backend"
	"topo/internal/journal"
	"topo/internal/launch"
)

// Backend acts on one state folder, for the user who started the process.
type Backend struct {
	journal *journal.Journal
	getenv  func(string) string
	host    launch.Host
	// name, if set, is the decider.
	name string
}

// Host describes this process, and touches no state folder.
func Host(getenv func(string) string) (launch.Host, error) {
	dir, err := os.Getwd()
	// Reading a topology needs no state folder, so it is no fault here if none can be named.
	state, _ := journal.DefaultDir(getenv)
	return launch.Host{Environ: os.Environ(), Dir: dir, StateDir: state}, err
}

// OpenJournal opens the state folder that the environment names.
func OpenJournal(getenv func(string) string) (*journal.Journal, error) {
	dir, err := journal.DefaultDir(getenv)
	if err != nil {
		return nil, err
	}
	return journal.OpenAhead(dir)
}

// Open returns the backend of the state folder that the environment names.
func Open(getenv func(string) string) (*Backend, error) {
	host, err := Host(getenv)
	if err != nil {
		return nil, err
	}
	j, err := OpenJournal(getenv)
	if err != nil {
		return nil, err
	}
	host.StateDir = j.Dir()
	return &Backend{journal: j, getenv: getenv, host: host}, nil
}

// Close closes the journal.
func (b *Backend) Close() error { return b.journal.Close() }

// Translate turns the refusals of the journal and the machine into a *backend.Refusal.
func Translate(err error) error {
	if refusal, ok := errors.AsType[*journal.Refusal](err); ok {
		return &backend.Refusal{Reason: refusal.Reason}
	} else if refusal, ok := errors.AsType[*flow.Refusal](err); ok {
		return &backend.Refusal{Reason: refusal.Reason, Ending: refusal.Ending}
	}
	return err
}

// Decider is the name of TOPO_TOKEN, or else the operating system's user. $USER is not asked, since anyone can set it.
func (b *Backend) Decider() (string, error) {
	if b.name != "" {
		return b.name, nil
	}
	if token := b.getenv("TOPO_TOKEN"); token != "" {
		name, err := b.journal.VerifyToken(token)
		return name, Translate(err)
	}
	uid := strconv.Itoa(os.Getuid())
	if u, err := user.LookupId(uid); err == nil && u.Username != "" {
		return u.Username, nil
	}
	return "uid" + uid, nil
}

func (b *Backend) stored(id string) (journal.Run, error) {
	run, found, err := b.journal.Get(id)
	if err == nil && !found {
		err = backend.Refuse("no run is named %q", id)
	}
	return run, err
}

// Listed returns a stored run as lists show it.
func Listed(run journal.Run) backend.Run {
	row := backend.Run{
		ID: run.ID, Kind: string(run.Kind), Topology: run.Topology, Status: flow.Status(run.Status), Live: run.Live,
		DryRun: run.DryRun, Dir: run.Dir, Started: run.Started, Updated: run.Updated, Tokens: run.Tokens,
	}
	if !run.Unpriced {
		row.USD = &run.USD
	}
	return row
}

// Find implements backend.Backend.
func (b *Backend) Find(_ context.Context, name string) (backend.Run, error) {
	run, err := b.journal.Find(name, b.host.Dir)
	return Listed(run), Translate(err)
}

// Runs implements backend.Backend.
func (b *Backend) Runs(_ context.Context, filter backend.Filter) ([]backend.Run, error) {
	which := journal.Filter{Status: string(filter.Status), Limit: filter.Limit}
	if filter.Here {
		which.Dir = b.host.Dir
	}
	stored, err := b.journal.Runs(which)
	runs := make([]backend.Run, len(stored))
	for i, run := range stored {
		runs[i] = Listed(run)
	}
	return runs, err
}

// Pending implements backend.Backend.
func (b *Backend) Pending(_ context.Context, id string) ([]backend.Pending, error) {
	stored, err := b.pending(id)
	if err != nil {
		return nil, err
	}
	all := make([]backend.Pending, len(stored))
	for i, p := range stored {
		all[i].Run = Listed(p.Run)
		if all[i].Ask, err = p.Ask(); err != nil {
			return nil, err
		}
	}
	return all, nil
}

func (b *Backend) pending(id string) ([]journal.Pending, error) {
	if id == "" {
		return b.journal.AllPending()
	}
	run, err := b.stored(id)
	if err != nil {
		return nil, err
	}
	return b.journal.Pending(run)
}

// Records implements backend.Backend.
func (b *Backend) Records(_ context.Context, id string, after int64) ([]flow.Record, error) {
	run, err := b.stored(id)
	if err != nil {
		return nil, err
	}
	records, err := b.journal.Records(run, after)
	return records, Translate(err)
}

// Entries implements backend.Backend.
func (b *Backend) Entries(_ context.Context, id string, after int64) ([]backend.Entry, error) {
	run, err := b.stored(id)
	if err != nil {
		return nil, err
	}
	stored, err := b.journal.Entries(run, journal.EntryFilter{After: after})
	entries := make([]backend.Entry, len(stored))
	for i, entry := range stored {
		entries[i] = backend.Entry{At: entry.At, Agent: entry.Node, Body: entry.Body}
	}
	return entries, err
}

// Preview implements backend.Backend.
func (b *Backend) Preview(_ context.Context, id string, effect flow.ID, offset int64) (preview backend.Preview, err error) {
	run, err := b.stored(id)
	if err == nil {
		preview.Text, preview.Next, err = b.journal.Store(run).ReadLive(effect, offset)
	}
	return preview, err
}

// Text implements backend.Backend.
func (b *Backend) Text(_ context.Context, id string, text flow.Text, offset int64) (io.ReadCloser, error) {
	run, err := b.stored(id)
	if err != nil {
		return nil, err
	}
	r, err := b.journal.Store(run).Open(text)
	if err != nil {
		return nil, err
	}
	if _, err := r.Seek(offset, io.SeekStart); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}
