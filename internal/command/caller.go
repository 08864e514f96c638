package command

import (
	"os"
	"strings"

	"github.com/urfave/cli/v2"

	"aether/internal/api"
	"aether/internal/certificates"
)

func envFlag(usage string) cli.Flag {
	return &cli.StringSliceFlag{Name: "env", KeepSpace: true, Usage: usage + "; K alone passes on your own"}
}

// variables returns what --env asks for, as NAME=VALUE.
func variables(c *cli.Context) (list []string, err error) {
	for _, variable := range c.StringSlice("env") {
		if !strings.Contains(variable, "=") {
			value, set := os.LookupEnv(variable)
			if !set {
				return nil, usagef(c, "--env %s: you have no such variable; export it, or write %[1]s=VALUE", variable)
			}
			variable += "=" + value
		}
		list = append(list, variable)
	}
	return list, nil
}

// describeCaller collects what the daemon needs to know of this shell.
func describeCaller() (caller api.Caller) {
	for _, name := range api.CallerVariables {
		if value, set := os.LookupEnv(name); set {
			caller.CallerEnv = append(caller.CallerEnv, name+"="+api.Text(value))
		}
	}
	var files [][]byte
	read := map[string]bool{"": true}
	for _, name := range api.CertificateVariables {
		if path := os.Getenv(name); !read[path] {
			read[path] = true
			data, err := os.ReadFile(path)
			if err != nil {
				notef("ignoring %s: %s", name, err)
			}
			files = append(files, data)
		}
	}
	if len(files) > 0 {
		caller.Certificates = certificates.Beyond(certificates.Host(), files...)
	}
	return caller
}

// wholeEnvironment is for a daemon that picks what a profile or an agent names, and keeps no more.
func wholeEnvironment() []string { return api.Texts(os.Environ()) }
