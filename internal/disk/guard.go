package disk

import (
	"context"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	// The guard looks again before a writer this fast could be far into the reserve.
	fastestBytes, fastestFiles = 2 << 30, 200_000 // a second
	minRest, maxRest           = 50 * time.Millisecond, 30 * time.Second

	// Of the inodes, the guard keeps this share, but no more than that many.
	filesShare, maxFilesKept = 8, 1_000_000
	// It acts each time that this share of what was left of the reserve has gone.
	stepShare = 16
	// Runs are to blame only if together they took this share of what has gone.
	blameShare = 4

	maxWalks = 8 // at once
)

// A Writer is a run that may be using up the disk. Writers are compared with ==.
type Writer interface {
	// Written counts the bytes that it has sent to any disk. It is quick, and sees
	// what no walk can, such as a file that is deleted and still open.
	Written() int64
	// Measured is what it took when last measured, and Measure what it takes now.
	Measured() Usage
	Measure(ctx context.Context, since time.Time) Tally
	// Hold stops it from writing.
	Hold(context.Context)
}

// Guard keeps runs from eating the reserve of a file system. While the room is
// below the reserve and goes on shrinking, it holds the run that takes the most.
type Guard struct {
	Dir     string
	MinFree int64
	Writers func() []Writer // those that are not held

	// Of the moment from which losses are counted. Before is nil while there is room.
	mark   Usage
	before map[Writer]taken
}

type taken struct {
	at       time.Time
	written  int64
	measured Usage
}

// Watch guards until ctx ends. Nothing tells of every write to a file system
// (fanotify misses those through a mapping), so it asks, and the more often the
// less room there is.
func (g *Guard) Watch(ctx context.Context) {
	for {
		rest := time.Second
		if free, files, err := room(g.Dir); err == nil {
			reserve := Usage{g.MinFree, min(files/filesShare, maxFilesKept)}
			g.look(ctx, free, reserve)
			if rest = restFor(free.Bytes, reserve.Bytes, fastestBytes); files > 0 {
				rest = min(rest, restFor(free.Files, reserve.Files, fastestFiles))
			}
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(rest):
		}
	}
}

func restFor(free, reserve int64, fastest float64) time.Duration {
	seconds := float64(max(free-reserve, 0)+min(free, reserve)/8) / fastest
	return max(minRest, time.Duration(min(seconds, maxRest.Seconds())*float64(time.Second)))
}

func (g *Guard) look(ctx context.Context, free, reserve Usage) {
	if free.Bytes >= reserve.Bytes && free.Files >= reserve.Files {
		g.before = nil
		return
	}
	left := Usage{min(free.Bytes, reserve.Bytes), min(free.Files, reserve.Files)}
	if g.before == nil {
		g.countFrom(left)
		return
	}
	g.mark = Usage{max(g.mark.Bytes, left.Bytes), max(g.mark.Files, left.Files)} // room may have been made
	g.callRoll()
	var culprit Writer
	if lost := g.mark.Bytes - left.Bytes; lost > g.mark.Bytes/stepShare {
		if culprit = g.blame(lost, func(w Writer) int64 { return w.Written() - g.before[w].written }); culprit == nil {
			culprit = g.blame(lost, func(w Writer) int64 { return g.growth(ctx, w).Bytes })
		}
	} else if lost := g.mark.Files - left.Files; lost > g.mark.Files/stepShare {
		culprit = g.blame(lost, func(w Writer) int64 { return g.growth(ctx, w).Files })
	} else {
		return
	}
	if culprit != nil {
		culprit.Hold(ctx)
	}
	// What went in the meantime must not count against those who are left.
	if now, _, err := room(g.Dir); err == nil {
		left = Usage{min(now.Bytes, left.Bytes), min(now.Files, left.Files)}
	}
	g.countFrom(left)
}

func (g *Guard) countFrom(left Usage) {
	g.mark, g.before = left, nil
	g.callRoll()
}

// callRoll brings before up to date with who can write. One that was resumed or
// taken over after the mark has a past, and answers only for what it does from now on.
func (g *Guard) callRoll() {
	present := map[Writer]taken{}
	for _, w := range g.Writers() {
		before, known := g.before[w]
		if !known {
			before = taken{time.Now(), w.Written(), w.Measured()}
		}
		present[w] = before
	}
	g.before = present
}

// growth is what a writer has added. The earlier measurement may have been long
// out of date, so it is no more than the files that have really changed.
func (g *Guard) growth(ctx context.Context, w Writer) Usage {
	before := g.before[w]
	now := w.Measure(ctx, before.at)
	return Usage{min(now.Bytes-before.measured.Bytes, now.Changed.Bytes), min(now.Files-before.measured.Files, now.Changed.Files)}
}

// blame returns the writer that took the most, or nil if the loss is not their doing.
func (g *Guard) blame(lost int64, took func(Writer) int64) (culprit Writer) {
	writers := slices.Collect(maps.Keys(g.before))
	shares := make([]int64, len(writers))
	var group errgroup.Group
	group.SetLimit(maxWalks)
	for i, w := range writers {
		group.Go(func() error {
			shares[i] = max(took(w), 0)
			return nil
		})
	}
	_ = group.Wait()
	var most, total int64
	for i, share := range shares {
		if total += share; share > most {
			most, culprit = share, writers[i]
		}
	}
	if total < lost/blameShare {
		return nil
	}
	return culprit
}
