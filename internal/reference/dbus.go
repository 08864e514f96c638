package main

import (
	"reflect"
	"slices"
	"strings"

	"github.com/godbus/dbus/v5"
	"github.com/godbus/dbus/v5/introspect"

	"aether/internal/api"
	"aether/internal/bus"
)

// Bus is the D-Bus API.
type Bus struct {
	Interfaces          []Interface
	Structures, Options []Record
}

// Interface is one interface, and the object that has it.
type Interface struct {
	Name, Path       string
	Methods, Signals []Member
	Properties       []introspect.Property
}

// Member is a method or a signal. Each argument is a type and a name.
type Member struct {
	Name, Needs string
	In, Out     []string
}

// Record lists the fields of a structure or the keys of a dictionary, each as a type and a name.
type Record struct {
	Name, Signature string
	Fields          []string
}

func describeBus() Bus {
	b := Bus{Options: []Record{
		recordOf("StartRun", reflect.TypeFor[api.RunOptions]()), recordOf("Land, LandWithOutput", reflect.TypeFor[api.LandOptions]()),
		recordOf("Sync", reflect.TypeFor[api.Target]()), recordOf("Shell", reflect.TypeFor[api.ShellOptions]()),
		recordOf("PullImage", reflect.TypeFor[api.PullOptions]()), recordOf("ListAgents, and the methods for profiles", reflect.TypeFor[api.Caller]()),
		recordOf("StartMission", reflect.TypeFor[api.MissionOptions]()), recordOf("ReplaceIntegrator", reflect.TypeFor[api.IntegratorOptions]()),
		recordOf("Diagnose", reflect.TypeFor[api.DiagnoseOptions]()),
	}}
	for _, d := range bus.Describe() {
		i := Interface{Name: d.Name, Path: d.Path, Properties: d.Properties}
		for _, m := range d.Methods {
			i.Methods = append(i.Methods, Member{m.Name, d.Needs[m.Name], arguments(m.Args, "in"), arguments(m.Args, "out")})
		}
		for _, s := range d.Signals {
			i.Signals = append(i.Signals, Member{Name: s.Name, Out: arguments(s.Args, "")})
		}
		for _, result := range d.Results {
			b.addStructures(result)
		}
		b.Interfaces = append(b.Interfaces, i)
	}
	return b
}

func arguments(args []introspect.Arg, direction string) (list []string) {
	for _, arg := range args {
		if arg.Direction == direction {
			list = append(list, arg.Type+" "+arg.Name)
		}
	}
	return list
}

func (b *Bus) addStructures(t reflect.Type) {
	for t.Kind() == reflect.Slice {
		t = t.Elem()
	}
	ours := t.Kind() == reflect.Struct && strings.HasPrefix(t.PkgPath(), "aether/")
	if !ours || slices.ContainsFunc(b.Structures, func(r Record) bool { return r.Name == t.Name() }) {
		return
	}
	b.Structures = append(b.Structures, recordOf(t.Name(), t))
	for _, field := range api.Fields(t) {
		b.addStructures(field.Type)
	}
}

func recordOf(name string, t reflect.Type) Record {
	r := Record{Name: name, Signature: dbus.SignatureOfType(t).String()}
	for _, field := range api.Fields(t) {
		r.Fields = append(r.Fields, dbus.SignatureOfType(field.Type).String()+" "+field.Name)
	}
	return r
}
