package snapshot

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"aether/internal/must"
)

const mixedTree = `mkdir -p a/a a/b b; for f in a/a/a a/a/x.log a/b/b a/c b/a c; do seq 20 | sed "s|^|$f |" >$f; done
printf 'one\r\ntwo\r\n' >b/c; git add .; echo '*.log' >.gitignore; echo '* text=auto' >.gitattributes; ln -s a/a link`

// Whatever a run does to its files, and whenever it is scanned meanwhile, the
// snapshot is the tree that git add --all makes of them.
func TestSnapshotIsWhatGitWouldAdd(t *testing.T) {
	f := newFixture(t, mixedTree)
	must.Pass(t, errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "40")))
	name := rapid.SampledFrom([]string{"a", "a", "b", "c", "x.log", "é :[x]", "new\nline", ":magic"})
	path := rapid.Map(rapid.SliceOfN(name, 1, 3), func(parts []string) string { return "'./" + strings.Join(parts, "/") + "'" })
	// No step may write through a symlink, which could lead out of the checkout.
	step := rapid.SampledFrom([]string{
		`mkdir -p "$(dirname $1)"; echo $3 >>$1`, `mkdir -p "$(dirname $1)"; printf '$3\r\n' >$1`, `rm -r $1`, `mv -T $1 $2`,
		`rm -rf $1; mkdir $1`, `rm -rf $1; ln -s /nowhere/$3 $1`, `chmod +x $1`, `touch -c $1`, `cp -rT $1 $2`,
		`echo '$4' >>$1/.gitignore`, `echo '$4' >>.gitignore`, `rm .gitignore`, `echo '$4' >>.git/info/exclude`,
	})
	rule := rapid.SampledFrom([]string{"a", "a/", "/b", "*", "!*/", "!x.log", "**/c", "a/**", "!a"})
	rapid.Check(t, func(t *rapid.T) {
		r := f.newRun(t, generous)
		for range rapid.IntRange(1, 4).Draw(t, "scans") {
			var script string
			for range rapid.IntRange(1, 5).Draw(t, "steps") {
				script += "(" + strings.NewReplacer("$1", path.Draw(t, "1"), "$2", path.Draw(t, "2"),
					"$3", fmt.Sprint(rapid.IntRange(0, 9).Draw(t, "3")), "$4", rule.Draw(t, "4")).Replace(step.Draw(t, "step")) + ") || true\n"
			}
			r.do(script)
			r.compareWithGit()
		}
	})
}

func (r run) compareWithGit() {
	r.t.Helper()
	got := r.do("GIT_OBJECT_DIRECTORY=" + r.scanner.gitDir() + "/objects git ls-tree -r -l " + r.scan().Parts[0].Commit)
	want := r.do("export GIT_INDEX_FILE=" + filepath.Dir(r.Merged) + "/index; git read-tree HEAD; git add --all; git ls-tree -r -l $(git write-tree)")
	if got != want {
		r.t.Fatalf("the snapshot has\n%s\nbut Git has\n%s", got, want)
	}
}

func TestWhatCountsAsChanged(t *testing.T) {
	f := newFixture(t, mixedTree+"; head -c 5000 /dev/zero >large")
	for script, want := range map[string]string{
		"touch c large; cp b/c /dev/null; touch b/c": "",
		"echo x >>large":                                                     "large",
		"truncate -s 100G sparse":                                            "sparse",
		"echo x >y.log; echo x >>a/a/x.log":                                  "a/a/x.log",
		"echo x >y.log; git add -f y.log; git commit -qm y":                  "y.log",
		"echo x >y.log; git add -f y.log":                                    "y.log",
		"git sparse-checkout set b; test ! -e a/c; echo x >>b/a":             "b/a",
		"git sparse-checkout set --sparse-index b; rm b/a":                   "b/a",
		"git rm -q --cached a/b/b c; echo b >>.gitignore; git commit -qam x": ".gitignore a/b/b",
		"git mv a/b d; git commit -qm move":                                  "a/b/b d/b",
		"rm c; mkfifo c a/.gitignore; mkdir .GIT; echo x >.GIT/y":            "c",
		"echo x >secret; chmod 0 secret; mkdir -p n/.git; :>n/f":             "n/f secret",
		"echo x >c; git commit -qam x; echo junk >.git/HEAD":                 "c",
		"echo x >c; git commit -qam x; rm -r .git/objects/??":                "c",
		"echo x >c; git commit -qam x; git pack-refs --all; :>new":           "c new",
	} {
		t.Run(script, func(t *testing.T) {
			r := f.newRun(t, Limits{Files: 100, Bytes: 1 << 20, StandInAbove: 4096})
			r.do(script)
			if got := r.changed(); got != want {
				t.Errorf("changed %q, want %q", got, want)
			}
			if first := r.scan(); r.scan() != first {
				t.Error("a scan that found nothing new made a new snapshot")
			}
		})
	}
}

// Many files at once take another path, on which the store's are not written again.
func TestManyFiles(t *testing.T) {
	r := newFixture(t, mixedTree+"; mkdir m; for n in $(seq 150); do echo $n >m/$n; done").newRun(t, generous)
	r.do(`mv m moved; echo new >moved/7; printf 'three\r\n' >>b/c`)
	r.compareWithGit()
	if written := shell(t, r.scanner.gitDir(), "find objects -type f | wc -l"); len(written) > 1 {
		t.Errorf("%s objects were written", written)
	}
}

func TestLimitsRefuseAndRecover(t *testing.T) {
	r := newFixture(t, mixedTree).newRun(t, Limits{Files: 10, Bytes: 1 << 20})
	for _, excess := range []string{"mkdir out; cd out; seq 11 | xargs touch", "mkdir out; truncate -s 2M out/big"} {
		r.do(excess)
		if _, err := r.scanner.Scan(context.Background(), nil); !errors.Is(err, ErrLimit) {
			t.Errorf("%s: got %v", excess, err)
		}
		r.do("rm -r out; echo x >>c")
		if got := r.changed(); got != "c" {
			t.Errorf("changed %q", got)
		}
	}
}

func TestTrialMerge(t *testing.T) {
	f := newFixture(t, "seq 30 >f; seq 40 70 >log; mkdir d; echo x >d/x; echo 'log merge=union' >.gitattributes")
	var merges []*Merge
	cases := []struct{ ours, theirs, files, conflicts string }{
		{"sed -i 1d f", "sed -i 30d f", "f", ""},
		{"echo a >>f; echo a >d/x", "echo b >>f; echo a >d/x", "d/x f", "f"},
		{"rm f", "echo b >>f", "f", "f"},
		{"rm f", "rm f", "f", ""},
		{"mv f g", "echo b >>f", "f", ""},
		{"mv f g; echo a >>g", "echo b >>f", "f", "f"},
		{"mv f g", "mv f h", "f", "f"},
		{"rm f; mkdir f; echo a >f/a", "echo b >>f", "f", "f"},
		{"echo a >thing", "mkdir thing; echo b >thing/y", "thing", "thing"},
		{"mv d e", "echo b >d/new", "d/new", "d/new"},
		{"mv d/x y; echo z >d/z", "echo b >d/new", "", ""},
		{"chmod +x f", "echo b >>f", "f", ""},
		{"echo a >>log", "echo b >>log", "log", ""},
	}
	for _, c := range cases {
		a, b := f.newRun(t, generous), f.newRun(t, generous)
		a.do(c.ours)
		b.do(c.theirs)
		merges = append(merges, Overlap(a.scan(), b.scan())...)
	}
	must.Pass(t, Try(context.Background(), merges, filepath.Join(f.dir, "scratch"), scanning))
	for i, c := range cases {
		if files, conflicts := strings.Join(merges[i].Files, " "), strings.Join(merges[i].Conflicts, " "); files != c.files || conflicts != c.conflicts {
			t.Errorf("%q against %q: files %q, conflicts %q", c.ours, c.theirs, files, conflicts)
		}
	}
}

func TestTrialMergesThatOutgrowMemory(t *testing.T) {
	f := newFixture(t, fmt.Sprintf("{ echo top; seq 9; head -c %d /dev/zero | tr '\\0' x; echo; seq 9; } >large; echo x >small", memoryForMerges/8))
	a, b := f.newRun(t, generous), f.newRun(t, generous)
	a.do("echo a >>large; echo a >>small")
	var merges []*Merge
	for n := range 9 {
		b.do(fmt.Sprintf("sed -i 1s/.*/%d/ large; echo b >>small", n))
		merges = append(merges, Overlap(a.scan(), b.scan())...)
	}
	must.Pass(t, Try(context.Background(), merges, filepath.Join(f.dir, "scratch"), scanning))
	for _, merge := range merges {
		if got := fmt.Sprint(merge.Outcome); got != "{[large small] [small]}" {
			t.Error(got)
		}
	}
}

func FuzzParseDiff(f *testing.F) {
	f.Add(":100644 100644 a b R100\x00old\x00new\x00:100644 000000 a 0 D\x00gone\x00")
	f.Fuzz(func(t *testing.T, diff string) {
		changes, renamedFrom := parseDiff(diff)
		for name, old := range renamedFrom {
			_, hasNew := changes[name]
			if _, hasOld := changes[old]; !hasNew || !hasOld {
				t.Errorf("%q -> %q is not among the changes", old, name)
			}
		}
	})
}
