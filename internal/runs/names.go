package runs

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"strings"

	"aether/internal/member"
	"aether/staging"
)

// FreeName returns stem, or stem and a number if the member has a run of that name.
func (m *Manager) FreeName(owner member.Member, stem string) string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return numbered(stem, m.nameTaken(owner))
}

// nameTaken knows the names of a member's runs. The caller holds mu.
func (m *Manager) nameTaken(owner member.Member) func(string) bool {
	names := map[string]bool{}
	for _, other := range m.runs {
		if other.owner.UID == owner.UID {
			names[other.name] = true
		}
	}
	return func(name string) bool { return names[name] }
}

var nameWords = regexp.MustCompile(`[a-z0-9]+`)

// NameFor makes a name of the first words of a task.
func NameFor(task string) string {
	words := nameWords.FindAllString(strings.ToLower(task), 3)
	return strings.TrimRight(fmt.Sprintf("%.24s", cmp.Or(strings.Join(words, "-"), "run")), "-")
}

// defaultName comes from the task, or else from the agent or program.
func defaultName(s staging.Sidecar) string {
	if nameWords.MatchString(strings.ToLower(s.Task)) || len(s.Command) == 0 {
		return NameFor(s.Task)
	}
	return NameFor(nameWords.FindString(strings.ToLower(cmp.Or(s.Agent, path.Base(programOf(s))))))
}

func numbered(stem string, taken func(string) bool) string {
	name := stem
	for n := 2; taken(name); n++ {
		name = fmt.Sprint(stem, "-", n)
	}
	return name
}
