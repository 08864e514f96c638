package bus

import (
	"reflect"
	"slices"

	"github.com/godbus/dbus/v5/introspect"

	"aether/internal/api"
)

// Description is an interface as introspection shows it, and what that leaves out.
type Description struct {
	introspect.Interface
	Path    string
	Needs   map[string]string // by method: "start", "control", "ownership" or nothing
	Results []reflect.Type    // of all its methods
}

// Describe lists Aether's own interfaces, for the reference.
func Describe() []Description {
	return []Description{managerInterface().at(api.ManagerPath), runInterface().at(api.RunPathPrefix + "ID")}
}

func (i busInterface) at(path string) Description {
	d := Description{Interface: i.describe(), Path: path, Needs: map[string]string{}}
	for _, m := range i.methods {
		d.Needs[m.name] = map[access]string{starter: "start", controller: "control", workOwner: "control", missionOwner: "ownership"}[m.access]
		d.Results = slices.AppendSeq(d.Results, reflect.TypeOf(m.handler).Outs())
	}
	return d
}
