package journal

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func wantFault(t *testing.T, err, want error, fix string) {
	t.Helper()
	if !errors.Is(err, want) || !strings.Contains(err.Error(), fix) {
		t.Errorf("got %v, want %q with %q", err, want, fix)
	}
}

func TestAFullDiskStoresNothingOfTheBatch(t *testing.T) {
	t.Parallel()
	j := open(t, t.TempDir())
	w := create(j, "a", "/", running)
	defer w.Close()
	check(j.db.conn.Exec(`PRAGMA max_page_count=1`))
	large := Fact{Kind: "x", Body: bytes.Repeat([]byte("1"), 1<<20)}
	wantFault(t, w.Commit(Batch{Facts: []Fact{fact(2), large}, Summary: summary("completed")}), ErrFull, "free some space")
	check(j.db.conn.Exec(`PRAGMA max_page_count=100000`))
	wantFault(t, w.Commit(Batch{Facts: []Fact{fact(3)}}), ErrFull, "free some space")
	if run := must(j.Find("a", "")); run.Status != running || len(must(j.Facts(run, 0))) != 1 {
		t.Errorf("part of the batch was stored: %+v", run)
	}
}

func TestAFolderThatCannotBeWritten(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	check(os.WriteFile(filepath.Join(dir, "file"), nil, 0o600))
	_, err := Open(filepath.Join(dir, "file"))
	wantFault(t, err, ErrReadOnly, "TOPO_STATE_DIR")
	if os.Getuid() == 0 {
		return // root may write anywhere
	}
	check(must(Open(dir)).Close())
	check(os.Chmod(dir, 0o500))
	defer func() { check(os.Chmod(dir, 0o700)) }()
	_, err = Open(dir)
	wantFault(t, err, ErrReadOnly, "TOPO_STATE_DIR")
}

func TestDamageIsNamedAndLeftAlone(t *testing.T) {
	t.Parallel()
	for name, harm := range map[string]func([]byte) []byte{
		"header":    func(file []byte) []byte { return append([]byte("not a database at all"), file[21:]...) },
		"cut":       func(file []byte) []byte { return file[:len(file)/2] },
		"pages":     func(file []byte) []byte { return append(file[:4096], bytes.Repeat([]byte{0x55}, len(file)-4096)...) },
		"one digit": func(file []byte) []byte { return bytes.Replace(file, []byte(`{"id":1}`), []byte(`{"id":7}`), 1) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			j := must(Open(t.TempDir()))
			run, path := stored(j, "a", "/", waiting), j.path()
			check(j.Close())
			damaged := harm(must(os.ReadFile(path)))
			check(os.WriteFile(path, damaged, 0o600))
			j, err := Open(j.Dir())
			if err == nil {
				_, err = j.Records(run, 0)
				check(j.Close())
			}
			wantFault(t, err, ErrDamaged, "backup")
			if !bytes.Equal(damaged, must(os.ReadFile(path))) {
				t.Error("the file was changed")
			}
		})
	}
}

func TestALogWithoutItsFileIsLeftAlone(t *testing.T) {
	t.Parallel()
	for name, lose := range map[string]func(string) error{
		"removed": os.Remove,
		"emptied": func(path string) error { return os.Truncate(path, 0) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			live, crashed := must(Open(t.TempDir())), t.TempDir()
			stored(live, "a", "/", waiting)
			check(os.CopyFS(crashed, os.DirFS(live.Dir())))
			check(live.Close())
			path := filepath.Join(crashed, fileName)
			file := must(os.ReadFile(path))
			check(lose(path))
			_, err := Open(crashed)
			wantFault(t, err, ErrDamaged, "backup")

			check(os.WriteFile(path, file, 0o600))
			j := must(Open(crashed))
			if _, found, err := j.Get("a"); !found {
				t.Errorf("the run is gone once the file is back: %v", err)
			}
			check(j.Close())
		})
	}
}

func TestAGapInTheFactsIsDamage(t *testing.T) {
	t.Parallel()
	j := open(t, t.TempDir())
	w := create(j, "a", "/", running)
	defer w.Close()
	check(w.Commit(Batch{Facts: []Fact{fact(2)}}))
	check(j.db.exec(`DELETE FROM facts WHERE key = ?`, w.Run().rowKey(1)))
	_, err := j.Records(w.Run(), 0)
	wantFault(t, err, ErrDamaged, "backup")
}

func TestNewerFormatsAreRefused(t *testing.T) {
	t.Parallel()
	j := open(t, t.TempDir())
	w := create(j, "a", "/", running)
	defer w.Close()
	check(w.Commit(Batch{Facts: []Fact{{Kind: "invented-later", Body: []byte("{}")}}}))
	_, err := j.Records(w.Run(), 0)
	wantFault(t, err, ErrNewer, "upgrade topo")
	check(j.db.conn.Exec(`PRAGMA user_version=2`))
	_, err = Open(j.Dir())
	wantFault(t, err, ErrNewer, "format 2")
}
