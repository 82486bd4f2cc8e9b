// The part of the C API that the workers call, for wheels such as 1.15 that have its symbols but not its header.
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct TF_Graph TF_Graph;
typedef struct TF_ImportGraphDefOptions TF_ImportGraphDefOptions;
typedef struct TF_Operation TF_Operation;
typedef struct TF_OperationDescription TF_OperationDescription;
typedef struct TF_Session TF_Session;
typedef struct TF_SessionOptions TF_SessionOptions;
typedef struct TF_Status TF_Status;
typedef struct TF_Tensor TF_Tensor;

typedef enum { TF_OK = 0 } TF_Code;

typedef enum {
    TF_FLOAT = 1,
    TF_DOUBLE = 2,
    TF_INT32 = 3,
    TF_UINT8 = 4,
    TF_INT16 = 5,
    TF_INT8 = 6,
    TF_STRING = 7,
    TF_COMPLEX64 = 8,
    TF_INT64 = 9,
    TF_BOOL = 10,
    TF_UINT16 = 17,
    TF_COMPLEX128 = 18,
    TF_HALF = 19,
    TF_UINT32 = 22,
    TF_UINT64 = 23,
} TF_DataType;

typedef struct {
    const void *data;
    size_t length;
    void (*data_deallocator)(void *data, size_t length);
} TF_Buffer;

typedef struct {
    TF_Operation *oper;
    int index;
} TF_Output;

const char *TF_Version(void);

TF_Status *TF_NewStatus(void);
void TF_DeleteStatus(TF_Status *);
TF_Code TF_GetCode(const TF_Status *);
const char *TF_Message(const TF_Status *);

TF_Buffer *TF_NewBuffer(void);
void TF_DeleteBuffer(TF_Buffer *);

TF_Tensor *TF_NewTensor(TF_DataType, const int64_t *shape, int rank, void *data, size_t size,
                        void (*release)(void *data, size_t size, void *argument), void *argument);
void TF_DeleteTensor(TF_Tensor *);
TF_DataType TF_TensorType(const TF_Tensor *);
int TF_NumDims(const TF_Tensor *);
int64_t TF_Dim(const TF_Tensor *, int axis);
int64_t TF_TensorElementCount(const TF_Tensor *);
size_t TF_TensorByteSize(const TF_Tensor *);
void *TF_TensorData(const TF_Tensor *);

size_t TF_StringEncodedSize(size_t size);
size_t TF_StringEncode(const char *text, size_t size, char *target, size_t room, TF_Status *);
size_t TF_StringDecode(const char *source, size_t room, const char **text, size_t *size, TF_Status *);

TF_Graph *TF_NewGraph(void);
void TF_DeleteGraph(TF_Graph *);
TF_ImportGraphDefOptions *TF_NewImportGraphDefOptions(void);
void TF_DeleteImportGraphDefOptions(TF_ImportGraphDefOptions *);
void TF_GraphImportGraphDef(TF_Graph *, const TF_Buffer *, const TF_ImportGraphDefOptions *, TF_Status *);
TF_Operation *TF_GraphOperationByName(TF_Graph *, const char *name);
int TF_OperationNumOutputs(TF_Operation *);

TF_OperationDescription *TF_NewOperation(TF_Graph *, const char *type, const char *name);
void TF_SetAttrType(TF_OperationDescription *, const char *name, TF_DataType);
void TF_SetAttrValueProto(TF_OperationDescription *, const char *name, const void *proto, size_t size, TF_Status *);
TF_Operation *TF_FinishOperation(TF_OperationDescription *, TF_Status *);

TF_SessionOptions *TF_NewSessionOptions(void);
void TF_DeleteSessionOptions(TF_SessionOptions *);
TF_Session *TF_NewSession(TF_Graph *, const TF_SessionOptions *, TF_Status *);
TF_Session *TF_LoadSessionFromSavedModel(const TF_SessionOptions *, const TF_Buffer *run_options, const char *folder,
                                         const char *const *tags, int tag_count, TF_Graph *, TF_Buffer *meta_graph,
                                         TF_Status *);
void TF_SessionRun(TF_Session *, const TF_Buffer *run_options,
                   const TF_Output *feeds, TF_Tensor *const *feed_values, int feed_count,
                   const TF_Output *fetches, TF_Tensor **fetch_values, int fetch_count,
                   const TF_Operation *const *targets, int target_count, TF_Buffer *run_metadata, TF_Status *);
void TF_CloseSession(TF_Session *, TF_Status *);
void TF_DeleteSession(TF_Session *, TF_Status *);
