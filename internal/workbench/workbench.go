// Package workbench gives a jailed Git a bare repository of Aether's own making,
// which borrows the objects of others. Its configuration is fixed, so whatever
// the objects say, Git runs no hook, filter or driver.
package workbench

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"aether/internal/checkout"
	"aether/internal/git"
	"aether/internal/jail"
	"aether/internal/member"
	"aether/internal/untrusted"
)

const config = `[core]
	repositoryFormatVersion = 1
	bare = true
	fsync = none
	safeCRLF = false
	protectNTFS = false
[extensions]
	objectFormat = %s
`

// Init makes dir an empty repository, with no process, for objects that are
// hashed as commit is. Unless Git is told otherwise, it syncs nothing there.
func Init(dir, commit string, owner member.User) error {
	if err := errors.Join(os.MkdirAll(dir, 0o755), os.Chown(dir, int(owner.UID), int(owner.GID))); err != nil {
		return err
	}
	root, err := untrusted.Open(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, name := range []string{"objects/pack", "refs"} {
		made, err := root.MkdirAll(name, owner)
		if err != nil {
			return err
		}
		made.Close()
	}
	return errors.Join(root.WriteFile("config", fmt.Appendf(nil, config, git.ObjectFormat(commit)), owner),
		root.WriteFile("HEAD", []byte("ref: refs/heads/none\n"), owner))
}

// Bench is an open repository. The paths in its jail are the host's.
type Bench struct {
	git.Git
	dir  string
	user member.User
	jail *jail.Jail
}

// Open opens the repository that Init made in dir for user. It can read the
// objects of the borrowed repositories, and the directories in also.
func Open(dir string, user member.User, borrowed []string, also ...string) (*Bench, error) {
	return open(dir, user, nil, borrowed, also)
}

func open(dir string, user member.User, binds []jail.Bind, borrowed, also []string) (*Bench, error) {
	binds = append(binds, jail.Bind{Source: dir, Target: dir, Writable: true})
	var shallow []string
	for _, repository := range slices.Compact(slices.Sorted(slices.Values(borrowed))) {
		boundary, err := checkout.Shallow(repository)
		if err != nil {
			return nil, err
		}
		shallow, also = append(shallow, boundary...), append(also, filepath.Join(repository, "objects"))
	}
	for _, path := range also {
		binds = append(binds, jail.Bind{Source: path, Target: path})
	}
	b := &Bench{dir: dir, user: user}
	if len(shallow) > 0 {
		slices.Sort(shallow)
		if err := b.WriteFile("shallow", []byte(git.Lines(slices.Compact(shallow)))); err != nil {
			return nil, err
		}
	}
	var err error
	if b.jail, err = jail.Open(user, binds...); err != nil {
		return nil, err
	}
	b.Git = git.InJail(b.jail, dir).Env("GIT_DIR=" + dir).As(git.Identity{Name: "Aether", Email: "aether@aether.local"})
	b.Git = b.Borrowing(borrowed)
	return b, nil
}

// Borrowing is a Git that looks for objects in only these of the borrowed repositories.
func (b *Bench) Borrowing(repositories []string) git.Git {
	var alternates []string
	for _, repository := range slices.Compact(slices.Sorted(slices.Values(repositories))) {
		alternates = append(alternates, git.Quote(filepath.Join(repository, "objects")))
	}
	return b.Env("GIT_ALTERNATE_OBJECT_DIRECTORIES=" + strings.Join(alternates, ":"))
}

// New is Init and Open.
func New(dir, commit string, user member.User, borrowed ...string) (*Bench, error) {
	if err := Init(dir, commit, user); err != nil {
		return nil, err
	}
	return Open(dir, user, borrowed)
}

// NewInMemory is New for objects that nobody will read. Git fails once they fill limit bytes.
func NewInMemory(limit int, dir, commit string, user member.User, borrowed ...string) (*Bench, error) {
	const objects = "/objects"
	if err := Init(dir, commit, user); err != nil {
		return nil, err
	}
	b, err := open(dir, user, []jail.Bind{{Target: objects, Memory: limit}}, borrowed, nil)
	if err == nil {
		b.Git = b.Env("GIT_OBJECT_DIRECTORY="+objects).Set("core.looseCompression", "0")
	}
	return b, err
}

// WriteFile writes a file of the repository, such as info/attributes.
func (b *Bench) WriteFile(name string, content []byte) error {
	root, err := untrusted.Open(b.dir)
	if err != nil {
		return err
	}
	defer root.Close()
	return root.WriteFile(name, content, b.user)
}

// Close ends the jail, and leaves the repository.
func (b *Bench) Close() { b.jail.Close() }
