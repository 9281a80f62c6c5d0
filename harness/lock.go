package harness

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// lockFile is locked in ranges of bytes. Unlike a lock on a folder, these reach other hosts on NFS and Lustre. They
// end with the process, however that ends.
const lockFile = ".bwelab.lock"

const (
	// doorByte is held briefly, by a run that writes the files at the top of the folder as it comes or goes.
	doorByte = 0
	// Shard I holds firstSeat+I, the run that waits for Slurm holds firstSeat, and a whole run all from there on.
	firstSeat = 1
	toTheEnd  = 0 // as a length
)

// folderLock is a run's hold on a results folder.
type folderLock struct{ file *os.File }

func openLock(dir string) (*folderLock, error) {
	file, err := os.OpenFile(filepath.Join(dir, lockFile), os.O_RDWR|os.O_CREATE, 0o666)
	return &folderLock{file}, err
}

func (l *folderLock) control(command int, kind int16, start, length int) (unix.Flock_t, error) {
	bytes := unix.Flock_t{Type: kind, Start: int64(start), Len: int64(length)}
	err := unix.FcntlFlock(l.file.Fd(), command, &bytes)
	for errors.Is(err, unix.EINTR) {
		err = unix.FcntlFlock(l.file.Fd(), command, &bytes)
	}
	if err != nil {
		err = fmt.Errorf("locking %s: %w: choose a folder on a file system with locks (on Lustre, the flock option)", l.file.Name(), err)
	}
	return bytes, err
}

// enter waits for the door, and says whether other runs are in the folder.
func (l *folderLock) enter() (shared bool, err error) {
	if _, err := l.control(unix.F_OFD_SETLKW, unix.F_WRLCK, doorByte, 1); err != nil {
		return false, err
	}
	holder, err := l.control(unix.F_OFD_GETLK, unix.F_WRLCK, firstSeat, toTheEnd)
	return holder.Type != unix.F_UNLCK, err
}

// sit takes the shard's seat, unless another run has it.
func (l *folderLock) sit(shard Shard) error {
	length := 1
	if shard.Count == 0 {
		length = toTheEnd
	}
	_, err := l.control(unix.F_OFD_SETLK, unix.F_WRLCK, firstSeat+shard.Number, length)
	if errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.EACCES) {
		return fmt.Errorf("another run is writing to %s: wait for it, or choose another folder with --out", filepath.Dir(l.file.Name()))
	}
	return err
}

func (l *folderLock) freeDoor() error {
	_, err := l.control(unix.F_OFD_SETLK, unix.F_UNLCK, doorByte, 1)
	return err
}

// close unlocks first, as a process that is just being started has the file open too.
func (l *folderLock) close() {
	_, _ = l.control(unix.F_OFD_SETLK, unix.F_UNLCK, doorByte, toTheEnd)
	l.file.Close()
}
