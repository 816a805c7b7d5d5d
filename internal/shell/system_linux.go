package shell

import (
	"bytes"
	"errors"
	"hash/fnv"
	"math"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const bytesWaiting = unix.TIOCINQ

func newPipe() (read, write int, err error) {
	var fds [2]int
	err = syscall.Pipe2(fds[:], syscall.O_CLOEXEC)
	return fds[0], fds[1], err
}

// exitWatch waits for a child. Until that is reaped, its pid is no other's.
type exitWatch struct {
	pid int

	status syscall.WaitStatus
	ended  bool
	err    error
}

// await blocks its thread for at most a moment, which costs less than Go's poller, and reports whether the child has ended.
func (w *exitWatch) await(moment time.Duration) bool {
	fd, err := unix.PidfdOpen(w.pid, 0)
	if err != nil {
		return false
	}
	// The kernel lowers the time that is left, so a signal does not prolong the wait.
	left, watched := unix.NsecToTimespec(moment.Nanoseconds()), []unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}
	for err = syscall.EINTR; errors.Is(err, syscall.EINTR); {
		_, err = unix.Ppoll(watched, &left, nil)
	}
	_ = syscall.Close(fd)
	return w.reap(syscall.WNOHANG)
}

func (w *exitWatch) reap(options int) bool {
	w.status, w.ended, w.err = reap(w.pid, options)
	return w.ended
}

// poll waits in Go's poller, where it holds no thread. It returns early if the kernel has no pidfd.
func (w *exitWatch) poll() {
	fd, err := unix.PidfdOpen(w.pid, 0)
	if err != nil {
		return
	}
	pidfd, _ := pollable(fd)
	if conn, err := pidfd.SyscallConn(); err == nil {
		_ = conn.Read(func(uintptr) bool { return w.reap(syscall.WNOHANG) })
	}
	_ = pidfd.Close()
}

func (w *exitWatch) wait() (syscall.WaitStatus, error) {
	if !w.ended {
		w.poll()
	}
	if !w.ended {
		w.reap(0)
	}
	return w.status, w.err
}

// brand is a second copy of a mark, for programs that clear or overwrite their environment
// (env -i, nginx). RLIMIT_LOCKS is inherited, and Linux has not enforced it since 2.4.
func brand(pid int, mark string) {
	_ = unix.Prlimit(pid, unix.RLIMIT_LOCKS, &unix.Rlimit{Cur: brandValue(mark), Max: math.MaxUint64}, nil)
}

func brandValue(mark string) uint64 {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(mark))
	return hash.Sum64()>>2 | 1<<62
}

func brandOf(mark string) string { return strconv.FormatUint(brandValue(mark), 10) }

func listProcesses() ([]process, error) {
	folder, err := os.Open("/proc")
	if err != nil {
		return nil, err
	}
	defer func() { _ = folder.Close() }()
	names, err := folder.Readdirnames(0)
	var list []process
	for _, name := range names {
		if pid, err := strconv.Atoi(name); err == nil {
			if p, alive := readProcess(pid); alive {
				list = append(list, p)
			}
		}
	}
	return list, err
}

// readStat takes a third of the system calls of os.ReadFile, and a listing reads hundreds.
func readStat(path string) []byte {
	fd, err := syscall.Open(path, syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	stat := make([]byte, 1024) // the fields that are read end well before
	n, _ := syscall.Read(fd, stat)
	_ = syscall.Close(fd)
	return stat[:max(n, 0)]
}

func readProcess(pid int) (p process, alive bool) {
	// The fields of /proc/PID/stat, counted from the one after the program's name.
	const state, parent, group, session, threads, started = 0, 1, 2, 3, 17, 19
	folder := "/proc/" + strconv.Itoa(pid)
	stat := readStat(folder + "/stat")
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	if len(fields) <= started || fields[session] == "0" || strings.ContainsAny(fields[state], "ZX") && fields[threads] == "1" {
		return p, false
	}
	p.pid = pid
	p.parent, _ = strconv.Atoi(fields[parent])
	p.group, _ = strconv.Atoi(fields[group])
	p.session, _ = strconv.Atoi(fields[session])
	p.started, _ = strconv.ParseUint(fields[started], 10, 64)
	environ, _ := os.ReadFile(folder + "/environ") // another user's is unreadable
	p.marks = marksIn(environ)
	var limit unix.Rlimit
	if unix.Prlimit(pid, unix.RLIMIT_LOCKS, nil, &limit) == nil && limit.Cur != math.MaxUint64 {
		p.marks = append(p.marks, strconv.FormatUint(limit.Cur, 10))
	}
	return p, true
}
