# The deb and rpm packages; build them with make packages. That stages the files
# of packaging/manifest under root/, as make install would, and runs nfpm there.
name: ${NAME}
arch: ${ARCH}
version: ${VERSION}
version_schema: none
release: "1"
section: devel
license: MIT
vendor: The Aether authors
maintainer: ${MAINTAINER}
changelog: changelog.yaml
description: |-
  ${SUMMARY}
  Aether runs several coding agents on one host, each in a container with its
  own checkout of a Git repository. They see where their edits collide, send
  each other mail, and hand in work with evidence.

  The package aether has all of it. The package aether-exec has only the
  aether command, whose headless agent needs no daemon or containerd.
# Each is whole in itself, so there is one file to install and no version skew.
conflicts:
  - ${OTHER}
depends: [ca-certificates]
recommends: [git]
deb:
  compression: gzip:6
rpm:
  compression: gzip:6
  buildhost: reproducible
  group: Development/Tools
contents:
  - {src: root/usr, dst: /usr}
  - {src: LICENSE, dst: "/usr/share/licenses/${NAME}/LICENSE", type: license, expand: true}
  - {dst: "/usr/share/licenses/${NAME}", type: dir, packager: rpm, expand: true}
  - {dst: "/usr/share/doc/${NAME}", type: dir, expand: true}
  - {dst: "/usr/share/doc/${NAME}/reference", type: dir, expand: true}
  - {dst: "/usr/share/doc/${NAME}/schemas", type: dir, expand: true}
  - {dst: "/usr/share/doc/${NAME}/examples", type: dir, expand: true}
  - {src: lintian-overrides, dst: "/usr/share/lintian/overrides/${NAME}", packager: deb, expand: true}

  # aether-exec ends here.
  - {src: root/etc/aether/, dst: /etc/aether/, type: config|noreplace}
  - {dst: /etc/aether, type: dir}
  - {dst: /etc/aether/agents.d, type: dir}
  - {dst: /etc/aether/config.d, type: dir}
  - {dst: /usr/libexec/aether, type: dir}
overrides:
  deb:
    replaces: [aether-exec]
    depends:
      - ca-certificates
      - containerd (>= 1.6) | containerd.io (>= 1.6)
      - runc | containerd.io
      - dbus | default-dbus-system-bus | dbus-system-bus
      - git (>= 1:2.39)
      - libc6 (>= ${GLIBC})
      - polkitd
      - systemd
    scripts:
      preinstall: deb/preinst
      postinstall: deb/postinst
      preremove: deb/prerm
      postremove: deb/postrm
  rpm:
    depends:
      - /bin/sh
      - ca-certificates
      - (containerd >= 1.6 or containerd.io >= 1.6)
      - (runc or containerd.io)
      - dbus
      - findutils
      - git-core >= 2.39
      - glibc >= ${GLIBC}
      - polkit
      - systemd
      - tar
      - util-linux
    scripts:
      preinstall: rpm/pre
      postinstall: rpm/post
      preremove: rpm/preun
      postremove: rpm/postun
