/* Optimizes a bitcode file with LLVM, and prints its assembly. Usage: llvm FILE */
#include <llvm-c/BitReader.h>
#include <llvm-c/Core.h>
#include <llvm-c/Transforms/PassBuilder.h>

#include <stdio.h>

int main(int count, char **words)
{
    LLVMMemoryBufferRef bytes;
    LLVMModuleRef module;
    LLVMTargetRef target;
    char *message;
    LLVMInitializeNativeTarget();
    LLVMInitializeNativeAsmPrinter();
    if (count != 2 || LLVMCreateMemoryBufferWithContentsOfFile(words[1], &bytes, &message) ||
        LLVMParseBitcodeInContext2(LLVMContextCreate(), bytes, &module) ||
        LLVMGetTargetFromTriple(LLVMGetTarget(module), &target, &message))
        return 1;
    LLVMTargetMachineRef machine = LLVMCreateTargetMachine(target, LLVMGetTarget(module), "", "",
                                                           LLVMCodeGenLevelDefault, LLVMRelocPIC, LLVMCodeModelDefault);
    if (LLVMRunPasses(module, "default<O2>", machine, LLVMCreatePassBuilderOptions()) ||
        LLVMTargetMachineEmitToMemoryBuffer(machine, module, LLVMAssemblyFile, &message, &bytes))
        return 1;
    return fwrite(LLVMGetBufferStart(bytes), LLVMGetBufferSize(bytes), 1, stdout) != 1;
}
