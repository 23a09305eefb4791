# On a tag vVERSION: the tests, then the image, then the package that defaults to that image.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  test:
    uses: ./.github/workflows/test.yml

  image:
    needs: test
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions:
      contents: read
      packages: write
    outputs:
      image: ${{ steps.name.outputs.image }}@${{ steps.push.outputs.digest }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Name the image after the repository and the version
        id: name
        run: |
          version=$(jq -r .version package.json)
          if [ "$GITHUB_REF_NAME" != "v$version" ]; then
            echo "::error::the tag is $GITHUB_REF_NAME, and package.json has the version $version"
            exit 1
          fi
          echo "image=ghcr.io/${GITHUB_REPOSITORY,,}:$version" >> "$GITHUB_OUTPUT"
      - uses: docker/setup-qemu-action@v3
      - uses: docker/setup-buildx-action@v3
      - uses: docker/login-action@v3
        with:
          registry: ghcr.io
          username: ${{ github.actor }}
          password: ${{ github.token }}
      - uses: docker/build-push-action@v6
        id: push
        with:
          context: .
          platforms: linux/amd64,linux/arm64
          push: true
          tags: ${{ steps.name.outputs.image }}
          build-args: STRAKE_PUBLISHED_IMAGE=${{ steps.name.outputs.image }}
          labels: org.opencontainers.image.source=${{ github.server_url }}/${{ github.repository }}

  package:
    needs: image
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    permissions:
      contents: write
      # For npm's trusted publishing, which needs no stored token.
      id-token: write
    env:
      STRAKE_PUBLISHED_IMAGE: ${{ needs.image.outputs.image }}
      PRERELEASE: ${{ contains(github.ref_name, '-') }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 24
          package-manager-cache: false
      - name: Pack
        run: |
          npm pkg set repository.type=git "repository.url=git+$GITHUB_SERVER_URL/$GITHUB_REPOSITORY.git"
          npm pack
      - name: Check that it installs that image
        run: |
          npm install --global ./strake-*.tgz
          strake controller install --dry-run | grep -F "$STRAKE_PUBLISHED_IMAGE"
      # A package whose image cannot be pulled without a login would install a controller that never starts.
      - name: Check that the image is public
        run: docker buildx imagetools inspect "$STRAKE_PUBLISHED_IMAGE"
      - name: Publish
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          gh release view "$GITHUB_REF_NAME" ||
            gh release create "$GITHUB_REF_NAME" ./strake-*.tgz --prerelease="$PRERELEASE" --notes "Image: \`$STRAKE_PUBLISHED_IMAGE\`"
          npm publish ./strake-*.tgz --tag "$([ "$PRERELEASE" = true ] && echo next || echo latest)"
