package journal

import (
	"errors"
	"fmt"
	"io/fs"
	"syscall"

	"github.com/ncruces/go-sqlite3"
)

// Refusal is the error for a request that was wrong and changed nothing: an
// unknown, ambiguous or taken name, or a run that another process drives. All
// other errors are faults of the disk or the file, and say how to mend them.
type Refusal struct{ Reason string }

func (r *Refusal) Error() string { return r.Reason }

func refuse(format string, args ...any) error { return &Refusal{fmt.Sprintf(format, args...)} }

// The faults that an error of this package may wrap.
var (
	ErrFull     = errors.New("the disk is full")
	ErrReadOnly = errors.New("cannot be written to")
	ErrDamaged  = errors.New("is damaged")
	ErrNewer    = errors.New("was written by a newer topo")
)

// damage is a finding of our own that the file does not hold what was written.
type damage string

func (d damage) Error() string { return string(d) }

func isAny(err error, targets ...error) bool {
	for _, target := range targets {
		if errors.Is(err, target) {
			return true
		}
	}
	return false
}

// explain turns an error of SQLite or the system into its cause and its fix.
func (j *Journal) explain(err error) error {
	_, refused := errors.AsType[*Refusal](err)
	_, damaged := errors.AsType[damage](err)
	switch {
	case err == nil, refused, isAny(err, ErrFull, ErrReadOnly, ErrDamaged, ErrNewer):
		return err
	case isAny(err, sqlite3.FULL, syscall.ENOSPC, syscall.EDQUOT, syscall.EFBIG):
		return fmt.Errorf("%w, so nothing more can be recorded in %s; free some space and try again (%w)", ErrFull, j.dir, err)
	case isAny(err, sqlite3.READONLY, sqlite3.PERM, fs.ErrPermission, syscall.EROFS, syscall.ENOTDIR):
		return fmt.Errorf("the state folder %s %w; make it and its files writable, or set TOPO_STATE_DIR to a folder that is (%w)", j.dir, ErrReadOnly, err)
	case damaged, isAny(err, sqlite3.CORRUPT, sqlite3.NOTADB):
		return fmt.Errorf("the journal %s %w; restore its whole folder from a backup, or move the folder away to start with no runs (%w)", j.path(), ErrDamaged, err)
	case errors.Is(err, sqlite3.IOERR): // SQLite reports a quota or a limit on file size this way too
		return fmt.Errorf("the journal %s hit a disk error; check the free space, your quota and the disk, and try again (%w)", j.path(), err)
	case errors.Is(err, sqlite3.BUSY):
		return fmt.Errorf("another process has held the journal %s for a minute; continue or end any topo that is suspended (%w)", j.path(), err)
	}
	return fmt.Errorf("the journal %s: %w", j.path(), err)
}
