#!/usr/bin/env bash
# labels: real long
# .NET's runtime and its compiler. Mono's compiler only turns the C# into bytecode.
. "$(dirname "$0")/../lib/toolchain.sh"

need_tools dotnet
cp -r "$tools/dotnet/lib/dotnet" "$subjects/dotnet"
runtime=$(echo "$subjects"/dotnet/shared/Microsoft.NETCore.App/*)
mcs -optimize "$tours/tour.cs" -out:tour.exe
jq -n --arg version "${runtime##*/}" '{runtimeOptions: {framework: {name: "Microsoft.NETCore.App", $version}}}' \
    >tour.runtimeconfig.json
export DOTNET_EnableDiagnostics=0 DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1
smallest_traced=50

launch() { limited "$subjects/dotnet/dotnet" tour.exe "$1"; }

check_files .NET "$runtime/libcoreclr.so" "$runtime/libclrjit.so"
