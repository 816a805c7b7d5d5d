// Package journal keeps runs in one SQLite file: their facts and dialogues, what
// they wait for, and the decisions that other processes leave for them.
//
// Facts are a kind and JSON, whatever machine made them; only pipeline.go knows
// flow's. Anyone may read, but only the holder of a run's lock appends.
package journal

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/ncruces/go-sqlite3"

	"topo/internal/store"
)

const (
	fileName = "journal.db"
	// busyTimeout outlasts any commit, so only a process that is suspended in one runs it out.
	busyTimeout = time.Minute
	// PollInterval is how often one process looks for what another has written.
	PollInterval = 20 * time.Millisecond
)

// Journal is an open state folder. It is safe for concurrent use.
type Journal struct {
	dir   string
	probe *lockFile

	mu sync.Mutex
	db database
	// unopened is why the database could not be opened.
	unopened error

	queue    commitQueue
	watchers watchers
}

// DefaultDir returns $TOPO_STATE_DIR, or else topo under $XDG_STATE_HOME or ~/.local/state.
func DefaultDir(getenv func(string) string) (string, error) {
	if dir := getenv("TOPO_STATE_DIR"); dir != "" {
		return filepath.Abs(dir)
	}
	if dir := getenv("XDG_STATE_HOME"); filepath.IsAbs(dir) {
		return filepath.Join(dir, "topo"), nil
	}
	if home := getenv("HOME"); home != "" {
		return filepath.Abs(filepath.Join(home, ".local", "state", "topo"))
	}
	return "", &Refusal{"there is no folder to keep runs in, because HOME is not set; set TOPO_STATE_DIR"}
}

// Open opens the state folder, and makes it if it is missing.
func Open(dir string) (*Journal, error) {
	j, err := OpenAhead(dir)
	if err != nil {
		return nil, err
	}
	if err := j.read(func(*database) error { return nil }); err != nil {
		_ = j.Close()
		return nil, err
	}
	return j, nil
}

// OpenAhead is Open that returns while the database still opens, for a caller
// with other work to do first. A fault in the database is then the error of each use.
func OpenAhead(dir string) (*Journal, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	j := &Journal{dir: dir}
	if err = store.MakeDir(dir); err == nil {
		j.probe, err = openLockFile(dir)
	}
	if err != nil {
		return nil, j.explain(err)
	}
	j.mu.Lock()
	go func() {
		defer j.mu.Unlock()
		j.unopened = j.openDatabase()
	}()
	return j, nil
}

func (j *Journal) openDatabase() error {
	// SQLite would take the file for new, and delete the log. The log is looked at first, since it is made second.
	if sizeOf(j.path()+"-wal") > 0 && sizeOf(j.path()) == 0 {
		return damage("it is missing or empty, though its newest commits lie beside it")
	}
	// SQLite would let the umask decide who can read the file.
	file, err := os.OpenFile(j.path(), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	if err := file.Close(); err != nil {
		return err
	}
	// SQLite refuses a path that ends in a link, and a state folder may be reached through one.
	path, err := filepath.EvalSymlinks(j.path())
	if err != nil {
		return err
	}
	if j.db.conn, err = sqlite3.OpenFlags(path, sqlite3.OPEN_READWRITE); err != nil {
		return err
	}
	if err := j.db.conn.BusyTimeout(busyTimeout); err != nil {
		return err
	}
	// A short log is soon written over, and syncing that is cheaper than syncing a file that grows.
	if err := j.db.conn.Exec(`PRAGMA synchronous=FULL; PRAGMA fullfsync=ON; PRAGMA wal_autocheckpoint=64`); err != nil {
		return err
	}
	if err := j.checkFormat(); err != nil {
		return err
	}
	return errors.Join(os.Chmod(path+"-wal", 0o600), os.Chmod(path+"-shm", 0o600))
}

// sizeOf is 0 for a file that is not there.
func sizeOf(path string) int64 {
	info, err := os.Stat(path)
	if err != nil {
		return 0
	}
	return info.Size()
}

// Close closes the journal. Close its Writers first.
func (j *Journal) Close() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.probe.close()
	return j.explain(j.db.close())
}

// Dir is the absolute path of the state folder.
func (j *Journal) Dir() string { return j.dir }

func (j *Journal) path() string { return filepath.Join(j.dir, fileName) }

// Store returns the text store of a run, which need not have been created yet.
func (j *Journal) Store(run Run) *store.Store { return store.New(j.runDir(run), store.DefaultInline) }

func (j *Journal) runDir(run Run) string {
	return filepath.Join(j.dir, "runs", "run-"+filepath.Base(run.UID))
}

// Version is a number that changes whenever another process has committed.
func (j *Journal) Version() (version int64, err error) {
	err = j.read(func(db *database) error {
		version, err = db.number(`PRAGMA data_version`)
		return err
	})
	return version, err
}

// read gives do the connection. Each statement sees the latest commit.
func (j *Journal) read(do func(*database) error) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.unopened != nil {
		return j.explain(j.unopened)
	} else if j.db.conn == nil {
		return fmt.Errorf("the journal %s is closed", j.path())
	}
	return j.explain(do(&j.db))
}

// write runs do in a transaction, which is on disk when write returns nil.
func (j *Journal) write(do func(*database) error) error {
	return j.read(func(db *database) error { return db.transact(do) })
}
