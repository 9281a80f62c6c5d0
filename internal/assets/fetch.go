package assets

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"time"
)

// maxDownload is over twice the largest asset.
const maxDownload = 2 << 30

// stallLimit is how long a server may send nothing.
var stallLimit = time.Minute

var errStalled = errors.New("the server stopped sending")

// Fetch downloads the asset into the cache, unless a good copy is at hand. The file appears whole and checked, or not at all.
// As it arrives, progress (which may be nil) is told the bytes so far and the total, or -1 when the server does not say.
func Fetch(ctx context.Context, a Asset, progress func(done, total int64)) error {
	if _, err := a.Path(); err == nil {
		return nil
	}
	if err := a.install(ctx, progress); err != nil {
		return fmt.Errorf("fetching %s: %w", a.Name, err)
	}
	return nil
}

func (a Asset) install(ctx context.Context, progress func(done, total int64)) error {
	cache, err := CacheDir(cacheFolder)
	if err != nil {
		return err
	}
	path := filepath.Join(cache, filepath.FromSlash(a.File))
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	unlock, err := Lock(ctx, cache)
	if err != nil {
		return err
	}
	defer unlock()
	// The lock lets this name be fixed, so the next fetch reclaims what a killed one left.
	partial, err := os.Create(path + ".partial")
	if err != nil {
		return err
	}
	defer os.Remove(partial.Name())
	defer partial.Close()
	if err = download(ctx, a.URL, partial, progress); err == nil {
		if err = a.verify(partial); err != nil {
			err = fmt.Errorf("%s is not the pinned file: %w", a.URL, err)
		}
	}
	if err != nil {
		return fmt.Errorf("%w; fetch it again, or download it yourself as %s", err, path)
	}
	if err := partial.Sync(); err != nil {
		return err
	}
	return os.Rename(partial.Name(), path)
}

func download(ctx context.Context, url string, to io.Writer, progress func(done, total int64)) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(stallLimit, func() { cancel(errStalled) })
	defer watchdog.Stop()

	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s", url, response.Status)
	}
	counter := &byteCounter{report: func(done int64) {
		watchdog.Reset(stallLimit)
		if progress != nil {
			progress(done, response.ContentLength)
		}
	}}
	if _, err := io.Copy(io.MultiWriter(to, counter), io.LimitReader(response.Body, maxDownload)); err != nil {
		return fmt.Errorf("%s: %w", url, err)
	}
	return nil
}

// byteCounter reports the running total of what is written to it.
type byteCounter struct {
	done   int64
	report func(done int64)
}

func (c *byteCounter) Write(p []byte) (int, error) {
	c.done += int64(len(p))
	c.report(c.done)
	return len(p), nil
}
