package search

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"aether/exec/tree/worktree"
)

// Candidates lists the files to search in scope, a file or a directory. All paths
// are relative to the workspace, and sorted. While Git is still looking for
// untracked files, it may call early with the tracked ones.
func Candidates(ctx context.Context, workspace, scope string, isDirectory bool, early func([]string)) ([]string, error) {
	dir := scope
	if !isDirectory {
		dir = filepath.Dir(scope)
	}
	if worktree.Private(dir + "/") {
		return nil, nil
	}
	inScope := func(listed []string) []string {
		paths := make([]string, 0, len(listed))
		for _, path := range listed {
			if dir != "." {
				path = dir + "/" + path
			}
			if isDirectory || path == scope {
				paths = append(paths, path)
			}
		}
		slices.Sort(paths)
		return slices.Compact(paths)
	}
	listed := below(ctx, workspace, filepath.Join(workspace, dir), func(tracked []string) { early(inScope(tracked)) })
	return inScope(listed), context.Cause(ctx)
}

// below lists the files in dir and in the repositories nested there, as far as
// they can be read.
func below(ctx context.Context, workspace, dir string, early func([]string)) []string {
	listed, inGit := fromGit(ctx, workspace, dir, early)
	if !inGit {
		listed, _ = worktree.Walk(ctx, dir, "node_modules", "dist")
	}
	var inner []string
	listed = slices.DeleteFunc(listed, func(path string) bool {
		if !strings.HasSuffix(path, "/") {
			return false
		}
		nested := filepath.Join(dir, path)
		if resolved, _ := filepath.EvalSymlinks(nested); resolved == nested && nested != dir {
			for _, file := range below(ctx, nested, nested, func([]string) {}) {
				inner = append(inner, path+file)
			}
		}
		return true
	})
	return append(listed, inner...)
}

// fromGit lists dir as Git sees it. Submodules and nested repositories end in a
// slash. A workspace that the repository around it ignores is not in Git.
func fromGit(ctx context.Context, workspace, dir string, early func([]string)) (paths []string, inGit bool) {
	checkout, found := worktree.Around(dir)
	if !found {
		return nil, false
	}
	if len(checkout.Top) < len(workspace) {
		if ignored, err := checkout.Ignores(ctx, workspace); ignored || err != nil {
			return nil, false
		}
	}
	prefix := checkout.Prefix(dir)
	var (
		listing   sync.WaitGroup
		untracked []string
		listErr   error
	)
	listing.Go(func() { untracked, listErr = checkout.Untracked(ctx, prefix) })
	defer listing.Wait()
	index, err := checkout.Tracked(ctx)
	if err != nil {
		return nil, false
	}
	for _, entry := range index.Entries {
		if entry.Submodule {
			if entry.Path += "/"; strings.HasPrefix(prefix, entry.Path) {
				return nil, false // it is not checked out, or we would have found it above
			}
		}
		if path, inside := strings.CutPrefix(entry.Path, prefix); inside {
			paths = append(paths, path)
		}
	}
	early(paths)
	listing.Wait()
	for _, path := range untracked {
		paths = append(paths, strings.TrimPrefix(path, prefix))
	}
	return paths, listErr == nil || errors.Is(listErr, worktree.ErrPartial)
}
