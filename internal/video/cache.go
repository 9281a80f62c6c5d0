package video

import (
	"context"
	"encoding/json"
	"errors"
	"hash/crc32"
	"io"
	"math"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"

	"bwelab/internal/assets"
)

// entry is the path of a cached y4m. A note beside it holds the checksum that identifies the clip.
type entry string

// cached describes the cache's clip of that name. If it is missing or damaged, fill first writes it and returns its
// checksum, while other processes that want it wait.
func cached(name string, fill func(*os.File) (string, error)) (Info, error) {
	dir, err := assets.CacheDir("video")
	if err != nil {
		return Info{}, err
	}
	e := entry(filepath.Join(dir, name+".y4m"))
	if info, err := e.describe(); err == nil {
		return info, nil
	}
	unlock, err := assets.Lock(context.Background(), string(e))
	if err != nil {
		return Info{}, err
	}
	defer unlock()
	if info, err := e.describe(); err == nil {
		return info, nil
	}
	if err := e.write(fill); err != nil {
		return Info{}, err
	}
	return e.describe()
}

// note is written last, and so marks the entry as whole.
type note struct {
	SHA256 string `json:"sha256"`
	CRC32  uint32 `json:"crc32"` // of the cached copy, whose damage would change scores unseen
}

func crcOf(file *os.File) (uint32, error) {
	hash := crc32.NewIEEE()
	_, err := io.Copy(hash, io.NewSectionReader(file, 0, math.MaxInt64))
	return hash.Sum32(), err
}

func (e entry) notePath() string { return string(e) + ".json" }

// write needs the lock. That lets its temporary name be fixed, so the next run reclaims the gigabytes of a killed one.
func (e entry) write(fill func(*os.File) (string, error)) error {
	temporary := string(e) + ".partial"
	// A killed run's ffmpeg may still be writing to the old file.
	if err := os.RemoveAll(temporary); err != nil {
		return err
	}
	file, err := os.Create(temporary)
	if err != nil {
		return err
	}
	defer file.Close()
	defer os.Remove(temporary)
	sum, err := fill(file)
	if err != nil {
		return err
	}
	if _, err := describe(file, parseY4M); err != nil {
		return err
	}
	crc, err := crcOf(file)
	if err != nil {
		return err
	}
	text, err := json.Marshal(note{SHA256: sum, CRC32: crc})
	if err := errors.Join(err, file.Sync()); err != nil {
		return err
	}
	if err := os.Rename(temporary, string(e)); err != nil {
		return err
	}
	return renameio.WriteFile(e.notePath(), text, 0o644)
}

func (e entry) describe() (Info, error) {
	text, err := os.ReadFile(e.notePath())
	if err != nil {
		return Info{}, err
	}
	var n note
	if err := json.Unmarshal(text, &n); err != nil {
		return Info{}, err
	}
	file, err := os.Open(string(e))
	if err != nil {
		return Info{}, err
	}
	defer file.Close()
	if crc, err := crcOf(file); err != nil || crc != n.CRC32 {
		return Info{}, errors.New("the cached copy is damaged")
	}
	info, err := describe(file, parseY4M)
	info.SHA256 = n.SHA256
	return info, err
}
