package snapshot

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"aether/internal/git"
	"aether/internal/member"
	"aether/internal/workbench"
)

// A Merge is the files that two snapshots both changed in one repository.
type Merge struct {
	Outcome // once Try has run
	// Fingerprint is the same for merges that must have the same outcome.
	Fingerprint string

	// Suspects were added by one side to a directory that the other may have
	// renamed. They count only if they turn out to conflict.
	shared, suspects []string
	snapshots        [2]*Snapshot
	parts            [2]Part
}

// Outcome has paths from the root of the checkout, sorted.
type Outcome struct {
	Files     []string
	Conflicts []string // those of Files that Git cannot merge
}

// Overlap returns a merge for each repository in which a and b changed a path
// in common. It does no I/O.
func Overlap(a, b *Snapshot) []*Merge {
	var merges []*Merge
	for _, ours := range a.Parts {
		i := slices.IndexFunc(b.Parts, func(p Part) bool { return p.Path == ours.Path })
		if i < 0 {
			continue
		}
		theirs := b.Parts[i]
		merge := &Merge{snapshots: [2]*Snapshot{a, b}, parts: [2]Part{ours, theirs},
			shared:   sorted(common(ours.Changes, theirs.Changes), ours.inTheWayOf(theirs), theirs.inTheWayOf(ours)),
			suspects: sorted(ours.leftBehindBy(theirs), theirs.leftBehindBy(ours))}
		if len(merge.shared)+len(merge.suspects) == 0 {
			continue
		}
		inputs := []string{ours.Base, theirs.Base, string(ours.attributes)}
		for _, name := range slices.Concat(merge.shared, merge.suspects) {
			inputs = append(inputs, name, ours.Changes[name], theirs.Changes[name])
			if ours.Changes[name] == "" || theirs.Changes[name] == "" {
				// Through a rename, any other file may matter.
				inputs = append(inputs, ours.Commit, theirs.Commit)
			}
		}
		merge.Fingerprint = fmt.Sprintf("%x", sha256.Sum256([]byte(git.Records(append(inputs, ours.Path)))))
		merges = append(merges, merge)
	}
	return merges
}

func sorted(lists ...[]string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(lists...))))
}

// common lists the keys that two maps share, looking at the smaller.
func common[A, B any](a map[string]A, b map[string]B) (keys []string) {
	if len(b) < len(a) {
		return common(b, a)
	}
	for key := range a {
		if _, ok := b[key]; ok {
			keys = append(keys, key)
		}
	}
	return keys
}

// inTheWayOf lists the files that p has where other has a directory.
func (p Part) inTheWayOf(other Part) []string {
	return slices.DeleteFunc(common(p.Changes, other.directories), func(name string) bool { return p.Changes[name] == "" })
}

// leftBehindBy lists the files that p has in directories that other renamed files out of.
func (p Part) leftBehindBy(other Part) (names []string) {
	if len(common(p.directories, other.left)) == 0 {
		return nil
	}
	for name, entry := range p.Changes {
		top, _, _ := strings.Cut(name, "/")
		if _, shared := other.Changes[name]; entry != "" && !shared && other.left[top] {
			names = append(names, name)
		}
	}
	return names
}

func (m *Merge) inCheckout(name string) string { return filepath.Join(m.parts[0].Path, name) }

// Try fills in the conflicts of merges, which are of one workspace, by having
// Git merge each pair. It works as user in scratch, which it then removes.
func Try(ctx context.Context, merges []*Merge, scratch string, user member.User) error {
	// One repository does for all the merges that share their attributes.
	batches := map[string][]*Merge{}
	for _, merge := range merges {
		attributes := string(merge.parts[0].attributes)
		batches[attributes] = append(batches[attributes], merge)
	}
	for _, batch := range batches {
		if err := errors.Join(tryBatch(ctx, batch, scratch, user), os.RemoveAll(scratch)); err != nil {
			return fmt.Errorf("cannot try a merge: %w", err)
		}
	}
	return nil
}

// Git looks for each object in every repository that it borrows from, so the
// time of one process grows with the square of its merges.
const mergesPerProcess, maxProcesses = 16, 4

func repositoriesOf(merges []*Merge) (repositories []string) {
	for _, merge := range merges {
		for _, snapshot := range merge.snapshots {
			repositories = append(repositories, snapshot.GitDir, snapshot.Store)
		}
	}
	return repositories
}

// Git writes each merged file and tree. Making and deleting those on a disk is
// half of the work, so that is only for merges that do not fit in this.
const memoryForMerges = 32 << 20

func tryBatch(ctx context.Context, merges []*Merge, scratch string, user member.User) error {
	commit, borrowed := merges[0].parts[0].Commit, repositoriesOf(merges)
	bench, err := workbench.NewInMemory(memoryForMerges, scratch, commit, user, borrowed...)
	if err != nil {
		return err
	}
	if err = mergeAll(ctx, bench, merges); !git.Refused(err) {
		return err
	}
	if bench, err = workbench.Open(scratch, user, borrowed); err != nil {
		return err
	}
	return mergeAll(ctx, bench, merges)
}

// mergeAll closes the bench.
func mergeAll(ctx context.Context, bench *workbench.Bench, merges []*Merge) error {
	defer bench.Close()
	if err := bench.WriteFile("info/attributes", merges[0].parts[0].attributes); err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(min(runtime.GOMAXPROCS(0), maxProcesses))
	for some := range slices.Chunk(merges, mergesPerProcess) {
		group.Go(func() error { return mergeTrees(ctx, bench.Borrowing(repositoriesOf(some)), some) })
	}
	return group.Wait()
}

func mergeTrees(ctx context.Context, repository git.Git, merges []*Merge) error {
	var pairs []string
	for _, merge := range merges {
		pairs = append(pairs, merge.parts[0].Commit+" "+merge.parts[1].Commit)
	}
	output, err := repository.Feed(ctx, git.Lines(pairs),
		"merge-tree", "--stdin", "--name-only", "--no-messages", "--allow-unrelated-histories")
	if err != nil {
		return err
	}
	// Each result is a status, a tree, and the paths in conflict.
	results := strings.Split(strings.TrimSuffix(output, "\x00\x00"), "\x00\x00")
	if len(results) != len(merges) {
		return fmt.Errorf("git merge-tree gave %d results for %d merges", len(results), len(merges))
	}
	for i, result := range results {
		records := strings.Split(result, "\x00")
		merges[i].setConflicts(records[min(2, len(records)):])
	}
	return nil
}

// setConflicts names each conflict by the shared path that it came from: Git
// reports a renamed file under its new name, and one in a directory's way as
// PATH~COMMIT.
func (m *Merge) setConflicts(reported []string) {
	m.Outcome = Outcome{}
	conflicted, moved := map[string]bool{}, map[string]bool{}
	for _, name := range reported {
		for _, part := range m.parts {
			name = strings.TrimSuffix(name, "~"+part.Commit)
			conflicted[part.renamedFrom[name]] = true
		}
		conflicted[name] = true
		// Neither side has it there, so Git has moved it along with its directory.
		if m.parts[0].Changes[name] == "" && m.parts[1].Changes[name] == "" {
			moved[filepath.Base(name)] = true
		}
	}
	suspects := slices.DeleteFunc(slices.Clone(m.suspects), func(name string) bool { return !moved[filepath.Base(name)] })
	for _, name := range suspects {
		conflicted[name] = true
	}
	for _, name := range sorted(m.shared, suspects) {
		if m.Files = append(m.Files, m.inCheckout(name)); conflicted[name] {
			m.Conflicts = append(m.Conflicts, m.inCheckout(name))
		}
	}
}
