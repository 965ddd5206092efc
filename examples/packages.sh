# shellcheck shell=sh
# Gets a machine ready to build. examples/run and tests/run source this file.

# need_packages PACKAGE...
# On Debian and Ubuntu, says which of the packages are missing and installs them. Elsewhere it
# names them and goes on, since they may be there under other names.
need_packages() {
	if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
		echo "This needs what Debian calls: $*" >&2
		return 0
	fi

	missing=
	for package; do
		dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null |
			grep -qx installed || missing="$missing $package"
	done
	[ -n "$missing" ] || return 0

	as_root=
	if [ "$(id -u)" -ne 0 ]; then
		as_root=sudo
		if ! command -v sudo >/dev/null; then
			echo "Packages are missing. As root, run: apt-get install$missing" >&2
			return 1
		fi
	fi
	echo "Installing the missing packages${as_root:+ with sudo}:$missing" >&2
	# One unreachable source fails the update, though the others may have all that we need.
	$as_root apt-get -q update || true
	# shellcheck disable=SC2086 # one word for each package
	$as_root env DEBIAN_FRONTEND=noninteractive \
		apt-get -q install -y --no-install-recommends $missing
}

# need_toolchain
# What every build needs: a C compiler, ninja, and meson 1.0 or later.
need_toolchain() {
	# A meson from pipx is as good as the distribution's, and is the cure for an old one.
	if command -v meson >/dev/null; then
		need_packages gcc libc6-dev ninja-build || return
	else
		need_packages gcc libc6-dev ninja-build meson || return
	fi

	meson_version=$(meson --version) || return
	case $meson_version in
	0.*)
		cat >&2 <<-END
			libpsort needs meson 1.0 or later, and this is meson $meson_version.
			Debian 12 and Ubuntu 24.04 have one. On Ubuntu 22.04 and other older systems:
			    sudo apt-get install pipx && pipx install meson
			    export PATH="\$HOME/.local/bin:\$PATH"
		END
		return 1
		;;
	esac
}
