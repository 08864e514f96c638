package tools

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"aether/exec/tools/search"
)

const (
	maxMatches     = 40
	maxSearchChars = 8000
	moreMatches    = "[more matches remain: repeat the call with cursor %q]"
)

func searchTool() tool {
	return tool{
		name: "repo_search",
		description: `Find the lines that contain some text, in all files of the workspace. Example: {"query":"def parse"}. ` +
			"Each result is ./path:line number:text. Only [exit 0] means that nothing matched: try a shorter query. " +
			"It searches contents, not file names, and skips files that Git ignores.",
		parameters: []parameter{
			{name: "query", kind: kindString, required: true, min: 1, max: 4096, about: "Exact text within one line. Case matters, and there are no wildcards"},
			{name: "path", kind: kindString, max: maxPathBytes, about: "Search only this directory or file"},
			{name: "regex", kind: kindBoolean, about: "true if query is a regular expression. Begin it with (?i) to ignore case"},
			{name: "cursor", kind: kindString, about: "The cursor from the last line of the previous result. Leave it out at first"},
		},
		run: (*Toolbox).search,
	}
}

func (t *Toolbox) search(ctx context.Context, args arguments) (Result, error) {
	pattern, err := search.Compile(args.text("query"), args["regex"] == true)
	if err != nil {
		return Result{}, err
	}
	scope, err := t.open(args.text("path"), errNoDirectory)
	if err != nil {
		return Result{}, err
	}
	scope.Close()
	top, err := t.open(".", errNoDirectory)
	if err != nil {
		return Result{}, err
	}
	defer top.Close()
	var barren []string
	paths, err := search.Candidates(ctx, t.workspace.Dir(), scope.path.Real, scope.info.IsDir(), func(tracked []string) {
		if args.text("cursor") == "" {
			barren = pattern.Barren(ctx, top.File, tracked)
		}
	})
	if err != nil {
		return Result{}, err
	}

	// A cursor is short, for a model to copy. Its check ties it to the query and the file.
	cursorAt := func(at search.Position) string {
		check := sha256.Sum256(fmt.Append(nil, args.text("query"), args["regex"] == true, "\x00", paths[at.File]))
		return fmt.Sprintf("%d-%d-%.4x", at.File, at.Line, check)
	}
	var from search.Position
	if cursor := args.text("cursor"); cursor != "" {
		_, err := fmt.Sscanf(cursor, "%d-%d-", &from.File, &from.Line)
		if err != nil || from.File < 0 || from.File >= len(paths) || cursor != cursorAt(from) {
			return Result{}, errors.New("the cursor is not from this search, or the files have changed; search again without a cursor")
		}
	}
	matches, err := pattern.Find(ctx, top.File, paths, barren, from, maxMatches+1)
	if err != nil {
		return Result{}, err
	}

	var lines []string
	room := maxSearchChars - len("[exit 0]\n") - len(moreMatches) - 32 // for a cursor
	for i, match := range matches {
		line := strings.ToValidUTF8(fmt.Sprintf("./%s:%d:%s", oneLine(paths[match.File]), match.Line, match.Text), "\uFFFD")
		if room -= utf8.RuneCountInString(line) + 1; i == maxMatches || room < 0 && i > 0 {
			lines = append(lines, fmt.Sprintf(moreMatches, cursorAt(match.Position)))
			break
		}
		lines = append(lines, line)
	}
	return Result{Output: "[exit 0]\n" + strings.Join(lines, "\n")}, nil
}

// oneLine keeps a file's name from passing for a further match.
func oneLine(path string) string { return strings.ReplaceAll(path, "\n", `\n`) }
