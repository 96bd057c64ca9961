package main

import (
	"cmp"
	"context"
	"os"

	"github.com/spf13/pflag"

	"github.com/gatehouse/gatehouse/internal/client"
	"github.com/gatehouse/gatehouse/internal/datadir"
)

const (
	dataVariable  = "GATEHOUSE_DATA"
	urlVariable   = "GATEHOUSE_URL"
	tokenVariable = "GATEHOUSE_TOKEN"
)

// options are the flags that every command takes.
type options struct {
	data, workspace, url string
	json                 bool
}

func (o *options) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&o.data, "data", "", "the data `directory` (or "+dataVariable+"; default: gatehouse in the user's data directory)")
	flags.StringVar(&o.workspace, "workspace", "", "the workspace's `name` (default: default, or a token's own)")
	flags.StringVar(&o.url, "url", "", "reach the server at this `URL` (or "+urlVariable+"), with "+tokenVariable+", instead of through the data directory")
	flags.BoolVar(&o.json, "json", false, "print one JSON value")
}

func (o *options) dir() (datadir.Dir, error) {
	return datadir.Resolve(cmp.Or(o.data, os.Getenv(dataVariable)))
}

// serverURL is empty when the server is to be found through the data directory.
func (o *options) serverURL() string {
	if o.data != "" {
		return o.url
	}
	return cmp.Or(o.url, os.Getenv(urlVariable))
}

// admin returns the way to the admin API: as the owner, unless a token is given.
func (o *options) admin() (*client.Client, error) {
	token := os.Getenv(tokenVariable)
	if o.serverURL() != "" && token == "" {
		return nil, usagef("--url needs a person's token in %s; `gatehouse token create --kind person --person NAME` makes one", tokenVariable)
	}
	c, err := o.reach(token)
	if err == nil {
		c.Workspace = o.workspace
	}
	return c, err
}

// reach returns the way to the server. With no token, that is the owner's.
func (o *options) reach(token string) (*client.Client, error) {
	if serverURL := o.serverURL(); serverURL != "" {
		c, err := client.At(serverURL, token)
		if err != nil {
			return nil, usageError{err}
		}
		return c, nil
	}
	dir, err := o.dir()
	if err != nil {
		return nil, err
	}
	c, err := client.Discover(dir)
	if err == nil {
		c.Token = cmp.Or(token, c.Token)
	}
	return c, err
}

func get[Out any](ctx context.Context, o *options, path string, query map[string]string) (output Out, err error) {
	c, err := o.admin()
	if err != nil {
		return output, err
	}
	return client.Get[Out](ctx, c, path, query)
}

func post[Out any](ctx context.Context, o *options, path string, input any) (output Out, err error) {
	c, err := o.admin()
	if err != nil {
		return output, err
	}
	return client.Post[Out](ctx, c, path, input)
}
