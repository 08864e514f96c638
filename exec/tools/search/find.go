// Package search finds lines in the files of a workspace.
package search

import (
	"bytes"
	"cmp"
	"context"
	"os"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"aether/exec/tree/files"
)

const maxFileBytes = 1 << 20

// Position is a line, counted from 1, in one of a list of files.
type Position struct{ File, Line int }

// Match is a line that matches, without its ending, and cut if it is long.
type Match struct {
	Position
	Text string
}

// Barren returns the paths that come before the first match.
func (p *Pattern) Barren(ctx context.Context, top *os.File, paths []string) []string {
	matches, err := p.Find(ctx, top, paths, nil, Position{}, 1)
	switch {
	case err != nil:
		return nil
	case len(matches) == 0:
		return paths
	}
	return paths[:matches[0].File]
}

// Find returns the first matches at or after from, in the order of paths. It
// passes over links, files that are large, binary or unreadable, and the barren
// ones. Both lists are sorted.
func (p *Pattern) Find(ctx context.Context, top *os.File, paths, barren []string, from Position, limit int) ([]Match, error) {
	skipped := among(paths, barren)
	var (
		mu    sync.Mutex // covers first
		first []Match
		// No file after this one can have a place among the first.
		lastNeeded atomic.Int64
	)
	lastNeeded.Store(int64(len(paths)))
	err := files.Visit(ctx, top, len(paths)-from.File, func(cursor *files.Cursor, i int) error {
		start := Position{File: from.File + i}
		if skipped[start.File] || int64(start.File) > lastNeeded.Load() {
			return nil
		}
		if i == 0 {
			start.Line = from.Line
		}
		data := readSmall(cursor, paths[start.File])
		found := p.matches(data, start, limit)
		if len(found) == 0 || bytes.IndexByte(data, 0) >= 0 {
			return nil
		}
		mu.Lock()
		defer mu.Unlock()
		first = append(first, found...)
		slices.SortStableFunc(first, func(a, b Match) int { return cmp.Compare(a.File, b.File) })
		if len(first) >= limit {
			first = first[:limit]
			lastNeeded.Store(int64(first[limit-1].File))
		}
		return nil
	})
	return first, err
}

// among says of each sorted path whether it is among the sorted others.
func among(paths, others []string) []bool {
	found := make([]bool, len(paths))
	for i, path := range paths {
		for len(others) > 0 && others[0] < path {
			others = others[1:]
		}
		found[i] = len(others) > 0 && others[0] == path
	}
	return found
}

func readSmall(cursor *files.Cursor, path string) []byte {
	var stat unix.Stat_t
	fd, err := cursor.Open(path, &stat)
	if err != nil {
		return nil
	}
	defer unix.Close(fd)
	if stat.Mode&unix.S_IFMT != unix.S_IFREG || stat.Size > maxFileBytes {
		return nil
	}
	data := cursor.Buffer(2 * int(stat.Size))[:stat.Size] // with room for a copy in lower case
	for filled := 0; filled < len(data); {
		size, _ := unix.Read(fd, data[filled:])
		if size <= 0 {
			return data[:filled]
		}
		filled += size
	}
	return data
}
