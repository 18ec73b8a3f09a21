#!/bin/sh
# Builds release archives into dist/. Run it with `make dist`.
set -eu

version=${1:-devel}
ldflags=$2
shift 2

rm -rf dist
mkdir dist
for platform in "$@"; do
	os=${platform%/*}
	arch=${platform#*/}
	name=refit_${version}_${os}_${arch}
	echo "dist/$name.tar.gz"
	GOOS=$os GOARCH=$arch go build -ldflags "$ldflags" -o "dist/$name/" ./cmd/...
	for extra in README.md LICENSE docs examples deploy; do
		if [ -e "$extra" ]; then cp -R "$extra" "dist/$name/"; fi
	done
	tar -C dist -czf "dist/$name.tar.gz" "$name"
	rm -r "dist/$name"
done

cd dist
if command -v sha256sum >/dev/null; then
	sha256sum -- *.tar.gz >SHA256SUMS
else
	shasum -a 256 -- *.tar.gz >SHA256SUMS
fi
