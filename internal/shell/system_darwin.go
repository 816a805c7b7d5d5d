package shell

import (
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	bytesWaiting = 0x4004667f // FIONREAD
	zombie       = 5          // SZOMB
)

func newPipe() (read, write int, err error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	var fds [2]int
	if err = syscall.Pipe(fds[:]); err == nil {
		syscall.CloseOnExec(fds[0])
		syscall.CloseOnExec(fds[1])
	}
	return fds[0], fds[1], err
}

type exitWatch struct{ pid int }

func (*exitWatch) await(time.Duration) bool { return false }

func (w *exitWatch) wait() (syscall.WaitStatus, error) {
	status, _, err := reap(w.pid, 0)
	return status, err
}

// On macOS the environment is the only place for a mark.
func brand(int, string)          {}
func brandOf(mark string) string { return mark }

func listProcesses() ([]process, error) {
	table, err := unix.SysctlKinfoProcSlice("kern.proc.all")
	var list []process
	for i := range table {
		row := &table[i]
		pid := int(row.Proc.P_pid)
		session, err := unix.Getsid(pid)
		if err != nil || pid == 0 || row.Proc.P_stat == zombie {
			continue
		}
		environ, _ := unix.SysctlRaw("kern.procargs2", pid) // another user's is unreadable
		list = append(list, process{
			identity: identity{pid, uint64(row.Proc.P_starttime.Nano())},
			parent:   int(row.Eproc.Ppid), group: int(row.Eproc.Pgid), session: session,
			marks: marksIn(environ),
		})
	}
	return list, err
}
