package results

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
)

// StoredFile is the JSON of a Stored, in a call's folder.
const StoredFile = "result.json"

// Stored is a call's row, and what shows that it and the record beside it can still be trusted. The checksums are
// what finds the empty or zero-filled files of a machine that lost power, as nothing waits for the disk.
type Stored struct {
	Row Row `json:"row"`
	Origin
	Files    map[string]uint32 `json:"files"`    // the CRC-32 of each
	Checksum uint32            `json:"checksum"` // of the rest
}

func (s Stored) sum() (uint32, error) {
	s.Checksum = 0
	data, err := json.Marshal(s)
	return crc32.ChecksumIEEE(data), err
}

// Seal completes a call's folder. Of a failed call, only the log is kept.
func (s *Stored) Seal(dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	s.Files = map[string]uint32{}
	for _, entry := range entries {
		info, err := entry.Info()
		switch isLog := entry.Name() == LogFile; {
		case err != nil || entry.Name() == StoredFile:
		case isLog && info.Size() == 0 || !isLog && s.Row.Status == Failed:
			err = os.RemoveAll(filepath.Join(dir, entry.Name()))
		case !isLog:
			err = s.addFiles(dir, entry.Name())
		}
		if err != nil {
			return err
		}
	}
	if s.Checksum, err = s.sum(); err != nil {
		return err
	}
	data, err := json.MarshalIndent(s, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, StoredFile), append(data, '\n'), 0o644)
}

// addFiles notes a file's checksum, or those of the files in a folder.
func (s *Stored) addFiles(dir, name string) error {
	return fs.WalkDir(os.DirFS(dir), name, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			s.Files[path], err = fileSum(filepath.Join(dir, path))
		}
		return err
	})
}

// A resumed run reads every file of every call, and would spend more on buffers than on reading.
var buffers = sync.Pool{New: func() any { return new([64 << 10]byte) }}

func fileSum(path string) (uint32, error) {
	file, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	buffer := buffers.Get().(*[64 << 10]byte)
	defer buffers.Put(buffer)
	hash := crc32.NewIEEE()
	// A file's own WriteTo would not use the buffer.
	_, err = io.CopyBuffer(hash, struct{ io.Reader }{file}, buffer[:])
	return hash.Sum32(), err
}

// ReadStored reads a call's result, and checks every byte of it and of the record beside it.
func ReadStored(dir string) (*Stored, error) {
	s := &Stored{}
	damaged := func(name string) error { return fmt.Errorf("%s is missing or damaged", filepath.Join(dir, name)) }
	if data, err := os.ReadFile(filepath.Join(dir, StoredFile)); err != nil || json.Unmarshal(data, s) != nil {
		return nil, damaged(StoredFile)
	}
	if sum, err := s.sum(); err != nil || sum != s.Checksum {
		return nil, damaged(StoredFile)
	}
	for name, want := range s.Files {
		if !filepath.IsLocal(name) {
			return nil, damaged(StoredFile)
		}
		if sum, err := fileSum(filepath.Join(dir, name)); err != nil || sum != want {
			return nil, damaged(name)
		}
	}
	return s, nil
}

// CheckCalls must come before the records of these rows are read.
func (r *Run) CheckCalls(rows ...Row) error {
	return EachCall(len(rows), func(i int) error {
		if _, err := ReadStored(r.CallDir(rows[i])); err != nil {
			return fmt.Errorf("%w: %s", err, runAgain)
		}
		return nil
	})
}
