package containerd

import (
	"os"
	"path/filepath"
	"slices"
	"sync"

	"aether/internal/mountfs"
)

// hostEtc is what programs in /usr need of /etc. None of it holds a secret.
var hostEtc = []string{
	"/etc/alternatives", "/etc/ld.so.cache", "/etc/ld.so.conf", "/etc/ld.so.conf.d",
	"/etc/os-release", "/etc/debian_version", "/etc/localtime", "/etc/locale.alias",
	"/etc/protocols", "/etc/services", "/etc/mime.types", "/etc/terminfo", "/etc/inputrc", "/etc/fonts",
	"/etc/ssl/certs", "/etc/ssl/openssl.cnf", "/etc/crypto-policies",
	"/etc/pki/ca-trust/extracted", "/etc/pki/tls/certs", "/etc/pki/tls/openssl.cnf",
	"/etc/java-*-openjdk", "/etc/maven/m2.conf", "/etc/maven/logging",
}

func createHostRoot(root string) error {
	links, _ := mountfs.SystemPaths()
	for link, target := range links {
		if err := os.Symlink(target, filepath.Join(root, link)); err != nil {
			return err
		}
	}
	if err := os.Mkdir(filepath.Join(root, "etc"), 0o755); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(root, "etc/nsswitch.conf"), []byte("passwd: files\ngroup: files\nhosts: files dns\n"), 0o644)
}

// packagedDirs are those that a package manager rewrites, and no run can.
var packagedDirs = sync.OnceValue(func() []string {
	all := []string{"/usr/bin", "/usr/sbin", "/usr/lib", "/usr/lib64", "/usr/libexec", "/usr/include", "/usr/share"}
	return slices.DeleteFunc(all, func(dir string) bool { return mountfs.Mounted(dir) || !mountfs.BindsAlone(dir) })
})

// livePackages shows those directories as they are, over the overlay. That
// remembers each name that was looked up, so after an upgrade on the host a run
// would have an old program whose library is gone, and miss the new one. A
// directory with a mount point in it has to stay as the overlay has it.
//
// Only the container has these mounts. Each one on the host is copied into every
// new mount namespace, and tracked by systemd.
func (r Rootfs) livePackages(others []Mount) (live []Mount) {
	for _, dir := range packagedDirs() {
		info, err := os.Lstat(filepath.Join(r.Path(), dir))
		if err == nil && info.IsDir() && !slices.ContainsFunc(others, func(m Mount) bool { return within(m.Target, dir) || within(dir, m.Target) }) {
			live = append(live, Mount{Source: dir, Target: dir, ReadOnly: true, alone: true})
		}
	}
	return live
}

func hostMounts() (mounts []Mount) {
	_, directories := mountfs.SystemPaths()
	for _, pattern := range append(directories, hostEtc...) {
		matches, _ := filepath.Glob(pattern)
		for _, path := range matches {
			if _, err := os.Stat(path); err == nil {
				mounts = append(mounts, Mount{Source: path, Target: path, ReadOnly: true})
			}
		}
	}
	return mounts
}
