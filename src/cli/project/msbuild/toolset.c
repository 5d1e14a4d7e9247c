/* Stand-ins for the files of Visual Studio and the WDK, with the properties that projects read. */
#include "cli/project/msbuild/evaluator.h"

#define PROJECT(body)    "<Project>" body "</Project>"
#define PROPERTIES(body) "<PropertyGroup>" body "</PropertyGroup>"
#define SET(name, value) "<" #name ">" value "</" #name ">"
#define SET_IF(name, condition, value)                                                             \
    "<" #name " Condition=\"" condition "\">" value "</" #name ">"
#define DEFAULT(name, value) SET_IF(name, "'$(" #name ")' == ''", value)
#define IN_KITS(name)        SET(name, KITS_DRIVE "\\" #name "\\")
#define IMPORT_IF(condition, path)                                                                 \
    "<Import Condition=\"" condition " and Exists('" path "')\" Project=\"" path "\"/>"
#define IMPORT(path) IMPORT_IF("true", path)
#define ABOVE(file)  "$([MSBuild]::GetPathOfFileAbove(`" file "`, `$(MSBuildProjectDirectory)`))"

/* clang-format off */
static const char installation[] = PROJECT(PROPERTIES(
    SET(OS, "Windows_NT")
    SET(VisualStudioVersion, "17.0")
    SET(MSBuildVersion, "17.0.0")
    SET(MSBuildAssemblyVersion, "17.0")
    SET(MSBuildToolsVersion, "Current")
    SET(MSBuildRuntimeType, "Full")
    SET(LatestTargetPlatformVersion, "10.0.22621.0")
    IN_KITS(VCTargetsPath) IN_KITS(VCInstallDir) IN_KITS(VSInstallDir) IN_KITS(VC_IncludePath)
    IN_KITS(MSBuildToolsPath) IN_KITS(MSBuildBinPath) IN_KITS(MSBuildExtensionsPath)
    IN_KITS(WindowsSdkDir) IN_KITS(WindowsSDK_IncludePath) IN_KITS(WDKContentRoot)
    IN_KITS(DDK_INC_PATH) IN_KITS(SDK_INC_PATH) IN_KITS(CRT_INC_PATH) IN_KITS(KM_IncludePath)
    IN_KITS(KIT_SHARED_INC_PATH) IN_KITS(KIT_SHARED_IncludePath) IN_KITS(KMDF_INC_PATH)
    IN_KITS(DDK_LIB_PATH) IN_KITS(SDK_LIB_PATH) IN_KITS(KMDF_LIB_PATH)));

static const char defaults[] = PROJECT(
    PROPERTIES(
        DEFAULT(DirectoryBuildPropsPath, ABOVE("Directory.Build.props")))
    IMPORT_IF("'$(ImportDirectoryBuildProps)' != 'false'", "$(DirectoryBuildPropsPath)")
    PROPERTIES(
        DEFAULT(ProjectName, "$(MSBuildProjectName)")
        DEFAULT(ProjectFileName, "$(MSBuildProjectFile)")
        DEFAULT(ProjectPath, "$(MSBuildProjectFullPath)")
        DEFAULT(ProjectDir, "$(MSBuildProjectDirectory)\\")
        DEFAULT(ConfigurationName, "$(Configuration)")
        DEFAULT(WindowsTargetPlatformVersion, "$(LatestTargetPlatformVersion)")
        DEFAULT(DefaultPlatformToolset, "v143")
        SET(PlatformName, "x64")
        SET(PlatformShortName, "x64")
        SET(PlatformTarget, "x64")
        SET(PlatformArchitecture, "64")));

static const char settings[] = PROJECT(
    IMPORT("$(ForceImportBeforeCppProps)")
    PROPERTIES(
        DEFAULT(ProjectName, "$(MSBuildProjectName)")
        DEFAULT(ProjectDir, "$(MSBuildProjectDirectory)\\")
        DEFAULT(TargetName, "$(ProjectName)")
        DEFAULT(IntDir, "$(Platform)\\$(Configuration)\\")
        DEFAULT(OutDir, "$(SolutionDir)$(Platform)\\$(Configuration)\\")
        DEFAULT(TargetPlatformVersion, "$(WindowsTargetPlatformVersion)")
        SET(DDKPlatform, "x64")
        SET_IF(IsKernelModeToolset, "$(PlatformToolset.StartsWith('WindowsKernelMode'))", "true")
        SET(_NT_TARGET_VERSION_WIN7, "0x0601")
        SET(_NT_TARGET_VERSION_WIN8, "0x0602")
        SET(_NT_TARGET_VERSION_WINBLUE, "0x0603")
        SET(_NT_TARGET_VERSION_WIN10, "0x0A00"))
    IMPORT("$(ForceImportAfterCppProps)"));

static const char targets[] = PROJECT(
    IMPORT("$(ForceImportBeforeCppTargets)")
    IMPORT("$(MSBuildProjectFullPath).user")
    PROPERTIES(
        DEFAULT(TargetName, "$(ProjectName)")
        DEFAULT(DirectoryBuildTargetsPath, ABOVE("Directory.Build.targets")))
    IMPORT_IF("'$(ImportDirectoryBuildTargets)' != 'false'", "$(DirectoryBuildTargetsPath)")
    IMPORT("$(ForceImportAfterCppTargets)"));
/* clang-format on */

const char *msbuild_toolset_file(const char *name)
{
    static const char *const files[][2] = {{"Installation.props", installation},
                                           {"Microsoft.Cpp.Default.props", defaults},
                                           {"Microsoft.Cpp.props", settings},
                                           {"Microsoft.Cpp.targets", targets}};

    for (size_t i = 0; i < COUNT_OF(files); i++) {
        if (same_name(name, files[i][0]))
            return files[i][1];
    }
    return NULL;
}
